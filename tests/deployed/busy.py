"""A WSGI application that only computes."""


def application(environment, start_response):
    start_response("200 OK", [])
    return [str(busy(1)).encode()]


def busy(total):
    return sum((total * 31 + turn) % 1000003 for turn in range(1000000))
