"""What JupyterLab's HTML export does to an output, with Sanitize ticked."""

import re

from nbconvert.filters import clean_html


def tags_shown_raw(markup):
    """The tags that the export would show as text, and not obey."""
    names = set(re.findall(r"<(\w+)", markup))
    return sorted(names - set(re.findall(r"<(\w+)", clean_html(markup))))
