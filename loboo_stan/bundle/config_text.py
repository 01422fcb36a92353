"""config.yaml: the plan as written, less any folder that would tell of its writer's machine."""

import codecs
import json
from pathlib import PureWindowsPath

import yaml

from loboo_stan.plan import PlanFile
from loboo_stan.plan.columns import data_of


def config_text(plan_file: PlanFile) -> bytes:
    """An absolute path is cut to its file's name. Comments and layout stay as they are."""
    data = data_of(plan_file.plan)
    sources = (data, data.patients and data.patients.records)
    # A Windows path reads both separators, drives and network shares.
    written = [
        *(s and s.path for s in sources),
        *(m.program for m in plan_file.plan.models.values()),
    ]
    paths = {path: PureWindowsPath(path) for path in written if path}
    names = {text: path.name or "." for text, path in paths.items() if path.anchor}
    if not names:
        return plan_file.text
    is_wide = plan_file.text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = plan_file.text.decode("utf-16" if is_wide else "utf-8-sig")
    for event in reversed(list(yaml.parse(text, Loader=yaml.CBaseLoader))):
        if isinstance(event, yaml.ScalarEvent) and event.value in names:
            assert event.start_mark and event.end_mark
            start = event.start_mark.index
            end = start + len(text[start : event.end_mark.index].rstrip())
            anchor = f"&{event.anchor} " if event.anchor else ""
            name = json.dumps(names[event.value], ensure_ascii=False)
            text = text[:start] + anchor + name + text[end:]
    return text.encode()
