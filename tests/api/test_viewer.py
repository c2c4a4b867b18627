from playwright.sync_api import expect


def test_the_viewer_sends_a_request_with_no_console_error_and_nothing_from_outside(product, page):
    page.goto(f"{product.url}/api/v1/docs/")
    complaints, urls = [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: urls.append(request.url))
    page.fill("[name=login]", product.username)
    page.fill("[name=password]", product.password)
    page.press("[name=password]", "Enter")

    page.get_by_role("button", name="Authorize").click()
    page.locator(".auth-container input").fill(product.token)
    page.locator(".auth-container button[type=submit]").click()
    page.locator(".btn-done").click()
    page.get_by_placeholder("Filter by tag").fill("People")
    operation = page.locator("#operations-People-me")
    operation.get_by_text("Whose token this is").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text(f'"username": "{product.username}"')
    assert complaints == []
    assert [url for url in urls if not url.startswith((product.url, "data:"))] == []
