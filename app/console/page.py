"""The one page that loads the console, and the policy that keeps all else out of it."""

import base64
import hashlib
import json
from pathlib import Path

STATIC = Path(__file__).with_name("static")
PREFIX = "/console/"

# Addresses are relative, so the console also works below a proxy's prefix.
_IMPORT_MAP = json.dumps(
    {
        "imports": {
            "preact": f".{PREFIX}vendor/preact.js",
            "preact/hooks": f".{PREFIX}vendor/hooks.js",
            "htm": f".{PREFIX}vendor/htm.js",
        }
    }
)
_IMPORT_MAP_HASH = base64.b64encode(hashlib.sha256(_IMPORT_MAP.encode()).digest()).decode()
_POLICY = (
    "default-src 'none'",
    f"script-src 'self' 'sha256-{_IMPORT_MAP_HASH}'",
    *(f"{kind}-src 'self'" for kind in ("style", "img", "connect")),
    *(f"{kind} 'none'" for kind in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    # With no policy allowed either, the browser refuses every way from a string to markup.
    "require-trusted-types-for 'script'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def page() -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>SIT-Graph</title>
<link rel="icon" href=".{PREFIX}icon.svg">
{_links("stylesheet", "*.css")}
<script type="importmap">{_IMPORT_MAP}</script>
{_links("modulepreload", "*.js")}
<script type="module" src=".{PREFIX}main.js"></script>
<body><noscript>The console needs JavaScript.</noscript></body>
</html>"""


def _links(relation: str, pattern: str) -> str:
    """All at once, where imports would find them one round trip after another."""
    paths = sorted(path.relative_to(STATIC).as_posix() for path in STATIC.rglob(pattern))
    return "\n".join(f'<link rel="{relation}" href=".{PREFIX}{path}">' for path in paths)
