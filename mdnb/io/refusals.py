"""What a server meant when it refused a download."""

_REASONS = {
    401: "it wants a login: run `hf auth login`, or check your token",
    403: "this network or account may not have the file: a proxy, a firewall or terms that you "
    "have not accepted are the usual causes",
    404: "the file is no longer at this address",
    407: "your proxy wants a login",
    429: "there were too many requests: wait a while",
}


def refusal(error: BaseException | None) -> str | None:
    """The hub's client wraps an HTTP error in others, so each cause is looked at in turn."""
    while error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in _REASONS:
            return f"the server answered {status}, so {_REASONS[status]}"
        error = error.__cause__
    return None
