// Shows an output's widget while the kernel has it, and otherwise the still form that was saved
// beside it. Left alone, JupyterLab shows "model not found". clnb/_base/render.py is the other half.
const WIDGET = "application/vnd.jupyter.widget-view+json";
const WIDGET_OR_STILL = "application/vnd.clnb.widget-or-still+json";
const RANK = -20; // the lowest wins, and ipywidgets has -10
const STILL_TYPES = ["text/html", "image/png"];
const ADVICE = "This is a saved picture. To use its controls, run the cells above and this one again.";
// No signal says that ipywidgets has found a widget again, after the page was reloaded.
const LOOK_MILLISECONDS = 250;

function rendererClass(Panel, rendermime, session) {
  return class extends Panel {
    looking = setInterval(() => this.draw(), LOOK_MILLISECONDS);

    renderModel(model) {
      this.model = model;
      return this.draw();
    }

    async draw() {
      if (!this.model) return;
      const { data, trusted } = this.model;
      const id = data[WIDGET_OR_STILL]?.model_id;
      const isAlive = trusted && session.session?.kernel?.hasComm(id);
      const type = isAlive ? WIDGET : STILL_TYPES.find((type) => type in data);
      const shown = isAlive ? id : data[type];
      if (shown === this.shown) return;
      this.shown = shown;

      for (const child of [...this.widgets]) child.dispose();
      if (!type) return;
      const renderer = rendermime.createRenderer(type);
      this.addWidget(renderer);
      if (!isAlive) this.addWidget(advice(Panel));
      // A copy, because ipywidgets erases the id in the output when its view is disposed of.
      const copy = { ...data, [WIDGET]: { ...data[WIDGET] } };
      await renderer.renderModel(rendermime.createModel({ data: copy, trusted }));
    }

    dispose() {
      clearInterval(this.looking);
      super.dispose();
    }
  };
}

function advice(Panel) {
  const line = new Panel();
  line.addClass("clnb-still-advice");
  line.node.textContent = ADVICE;
  line.node.style.cssText = "color: var(--jp-content-font-color2); margin: 4px 0";
  return line;
}

function updateSaved(notebook, { header, content }) {
  const data = header.msg_type === "comm_msg" && content.data?.content?.clnb_saved;
  if (!data) return;
  for (const { outputs } of notebook.model.cells) {
    for (let index = 0; index < (outputs?.length ?? 0); index++) {
      const output = outputs.get(index);
      if (output.data[WIDGET_OR_STILL]?.model_id === content.comm_id) output.setData({ data });
    }
  }
}

export function showWidgetsOrStills(notebook, Panel) {
  const { rendermime } = notebook.content;
  const Renderer = rendererClass(Panel, rendermime, notebook.sessionContext);
  const factory = { safe: true, mimeTypes: [WIDGET_OR_STILL], createRenderer: () => new Renderer() };
  rendermime.addFactory(factory, RANK);
  notebook.sessionContext.iopubMessage.connect((_, message) => updateSaved(notebook, message), notebook);
}
