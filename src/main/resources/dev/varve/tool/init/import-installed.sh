# shellcheck shell=bash
# The test that init writes for a Python package. pip notes where each package came from.
python - <<'END'
from importlib import import_module, metadata
own = lambda name: "/src/dist/" in (metadata.distribution(name).read_text("direct_url.json") or "")
modules = [module for module, names in metadata.packages_distributions().items()
           if module.isidentifier() and any(map(own, names))]
assert modules, "The project installed no module."
for module in modules:
    import_module(module)
END
