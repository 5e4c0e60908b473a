// JupyterLab loads an extension as a module-federation container: an object with `init` and `get`.
// Writing that object directly is what lets this one ship without Node or a bundler.
(() => {
  const OPENCL_CELL = /^\s*%%cl(_kernel)?(\s|$)/;
  const here = document.currentScript.src;
  let sharedModules;

  // Other extensions may offer their own copy. CodeMirror works only with the one in use.
  async function shared(name) {
    const copies = Object.values(sharedModules[name]);
    const factory = await (copies.find((copy) => copy.loaded) ?? copies[0]).get();
    return factory();
  }

  async function highlighting() {
    const { EditorExtensionRegistry, IEditorExtensionRegistry } =
      await shared("@jupyterlab/codemirror");
    const { Compartment, EditorState, Prec } = await shared("@codemirror/state");
    const { StreamLanguage } = await shared("@codemirror/language");
    const { opencl } = await import(new URL("opencl.js", here));

    const overPython = Prec.highest(StreamLanguage.define(opencl));
    const leavePython = [];
    const languageOf = (source) => (OPENCL_CELL.test(source) ? overPython : leavePython);

    function followFirstLine(source) {
      const slot = new Compartment();
      return [
        slot.of(languageOf(source)),
        EditorState.transactionExtender.of((transaction) => {
          const language = languageOf(transaction.newDoc.sliceString(0, 200));
          const unchanged = slot.get(transaction.startState) === language;
          return unchanged ? null : { effects: slot.reconfigure(language) };
        }),
      ];
    }

    return {
      id: "clnb:highlight",
      description: "Highlights %%cl cells as OpenCL C.",
      autoStart: true,
      requires: [IEditorExtensionRegistry],
      activate(app, registry) {
        registry.addExtension({
          name: "clnb:highlight",
          factory: ({ model }) =>
            model.type === "code"
              ? EditorExtensionRegistry.createImmutableExtension(
                  followFirstLine(model.sharedModel.getSource()),
                )
              : null,
        });
      },
    };
  }

  async function outputs() {
    const { Panel } = await shared("@lumino/widgets");
    const { showWidgetsOrStills } = await import(new URL("outputs.js", here));
    const { foldUntrustedOutputs } = await import(new URL("folds.js", here));
    return {
      id: "clnb:outputs",
      description: "Keeps clnb's outputs true in a notebook that is saved and opened again.",
      autoStart: true,
      activate(app) {
        foldUntrustedOutputs();
        app.docRegistry.addWidgetExtension("Notebook", {
          createNew: (notebook) => showWidgetsOrStills(notebook, Panel),
        });
      },
    };
  }

  (window._JUPYTERLAB ??= {}).clnb = {
    init(scope) {
      sharedModules = scope;
    },
    async get() {
      const plugins = await Promise.all([highlighting(), outputs()]);
      return () => ({ __esModule: true, default: plugins });
    },
  };
})();
