"""The console's files, the one page that loads them, and the policy that keeps all else out."""

import base64
import hashlib
import json
from pathlib import Path

_STYLES = "styles.css"
_LIBRARIES = {"preact": "preact.js", "preact/hooks": "hooks.js", "htm": "htm.js"}


class Page:
    """Its files' addresses hold their `version`, so a browser may keep them for good.

    They are relative, so the console also works below a proxy's prefix.
    """

    def __init__(self, folder: Path) -> None:
        def read(pattern: str) -> dict[str, bytes]:
            paths = sorted(folder.rglob(pattern))
            return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

        scripts = read("*.js")
        self.files = scripts | read("*.svg") | {_STYLES: b"".join(read("*.css").values())}
        self.version = hashlib.sha256(repr(self.files).encode()).hexdigest()[:16]
        self.base = base = f"./console/{self.version}/"
        imports = json.dumps(
            {"imports": {name: f"{base}vendor/{file}" for name, file in _LIBRARIES.items()}}
        )
        self.policy = _policy(imports)
        # All at once, where imports would find them one round trip after another.
        preloads = "\n".join(f'<link rel="modulepreload" href="{base}{path}">' for path in scripts)
        self.html = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>SIT-Graph</title>
<link rel="icon" href="{base}icon.svg">
<link rel="stylesheet" href="{base}{_STYLES}">
<script type="importmap">{imports}</script>
{preloads}
<script type="module" src="{base}main.js"></script>
<body><noscript>The console needs JavaScript.</noscript></body>
</html>"""


def _policy(inline_script: str) -> str:
    digest = base64.b64encode(hashlib.sha256(inline_script.encode()).digest()).decode()
    refused = ("default-src", "base-uri", "form-action", "frame-ancestors", "trusted-types")
    return "; ".join(
        [
            *(f"{kind} 'none'" for kind in refused),
            *(f"{kind}-src 'self'" for kind in ("style", "img", "connect")),
            f"script-src 'self' 'sha256-{digest}'",
            # With no trusted type allowed, the browser refuses every way from a string to markup.
            "require-trusted-types-for 'script'",
        ]
    )
