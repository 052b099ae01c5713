"""A WSGI application that spends about a millisecond on each request."""


def application(_environ, start_response):
    total = sum(i * i for i in range(20000))
    start_response("200 OK", [("Content-Type", "text/plain")])
    return [str(total).encode()]
