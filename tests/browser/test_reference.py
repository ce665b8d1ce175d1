from playwright.sync_api import expect


def test_the_reference_renders_and_sends_a_request_without_a_cdn(page, server, admin):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/docs")
    page.get_by_role("button", name="Authorize").first.click()
    key = page.locator(".auth-container", has_text="panelwise key create")
    key.get_by_role("textbox").fill(admin.key)
    key.locator("button.authorize").click()
    key.locator("button.btn-done").click()

    call = page.locator(".opblock", has=page.locator('[data-path="/api/v1/studies/check"]'))
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Try it out").click()
    call.get_by_role("button", name="Execute").click()
    # The documented example is a study with four weights.
    expect(call.locator(".live-responses-table")).to_contain_text('"weights": 4')
    assert [url for url in asked if not url.startswith((server.url, "data:", "blob:"))] == []
