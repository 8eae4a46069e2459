def pytest_collectstart(collector):
    """Progress goes to stderr, and depends on what is stored already."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr",)
