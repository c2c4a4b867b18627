"""The dashboard's pages, as the access table names them."""

from tests.access.table import DASHBOARD


def pages(client, names):
    """The response of each route that shows this client a page, by its URL."""
    urls = ("/" + path.format_map(names) for path in DASHBOARD)
    responses = {url: client.get(url) for url in urls}
    return {
        url: response
        for url, response in responses.items()
        if response.status_code == 200 and response["Content-Type"].startswith("text/html")
    }
