"""Put the book inside the wheel. An editable install reads it from the checkout instead."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Bundle(BuildHookInterface):
    def initialize(self, version, build_data):
        if version != "editable":
            for name in ("_config.yml", "_toc.yml", "book", "notebooks", "data"):
                build_data["force_include"][name] = f"mdnb/_bundle/{name}"
