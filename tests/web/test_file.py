"""The "Price a file" view."""

import os

from playwright.sync_api import expect

from diamond_pricer.registry.store import Ref, Registry
from tests.markets import made_up_stock
from tests.web.pages import downloaded_rows, enter, give_files, hold, is_accessible_and_fits, on_both_screens, workbook

STOCK = made_up_stock(12).write_csv().encode()


@on_both_screens
def test_a_file_is_priced_and_downloaded_by_the_model_shown(visit, dealer):
    page = visit(dealer, "/#file")
    with page.expect_file_chooser() as chooser:
        page.locator("#file-input").press("Space")
    chooser.value.set_files({"name": "stock.csv", "mimeType": "text/csv", "buffer": STOCK})
    expect(page.locator("#counts dd")).to_have_text(["12", "0", "0"])
    expect(page.locator("#file-basis")).to_contain_text("by price:1")
    is_accessible_and_fits(page)

    # The page has not yet heard of this promotion.
    held = hold(page, "**/models")
    Registry(dealer.models).promote(Ref("price", 2))
    dealer.wait_until_live("price:2")
    assert {row["quote_model"] for row in downloaded_rows(page)} == {"price:1"}
    for route in held:
        route.continue_()
    page.unroute_all()
    expect(page.locator("#file-basis")).to_contain_text("by price:2")
    assert {row["quote_model"] for row in downloaded_rows(page)} == {"price:2"}


def test_a_file_with_no_known_header_is_settled_on_screen(visit, dealer):
    page = visit(dealer, "/#file", failures=True)
    give_files(page, {"stock.csv": b"aa,bb,cc,dd\n0.91,G,VS2,4000\n1.20,H,SI1,5000\n"})
    expect(page.get_by_role("alert")).to_contain_text("Read as")
    assert "--" not in page.get_by_role("alert").inner_text()
    expect(page.locator("#file-columns")).to_contain_text("0.91")
    page.get_by_role("button", name="Use “aa”").click()
    for number, field in enumerate(("color", "clarity", "total_price"), 2):
        page.locator(f"#file-column-{number}").select_option(field)
    expect(page.locator("#furthest")).to_contain_text("0.91 ct")
    assert [row["quote_status"] for row in downloaded_rows(page)] == ["ok", "ok"]

    give_files(page, {"no-header.csv": b"0.52,G,VS2,1400\n1.20,H,SI1,5000\n"})
    expect(page.get_by_role("alert")).to_contain_text("No header")
    for number, field in enumerate(("carat", "color", "clarity", "total_price"), 1):
        page.locator(f"#file-column-{number}").select_option(field)
    expect(page.locator("#file-result [aria-busy=false] #totals")).to_contain_text("2 stones")
    expect(page.locator("#furthest")).to_contain_text("0.52 ct")


def test_a_choice_of_column_stays_with_its_sheet(visit, dealer):
    first = [["Our stock"], [], ["Color", "Clarity", "Zzz", "Total"], ["G", "VS2", 0.5, 1500]]
    second = [["Color", "Clarity", "Pieces in box", "Carat", "Total"], ["H", "SI1", 2, 0.91, 3000]]
    third = [["Color", "Clarity", "Carat", "Total"], ["H", "SI1", 1.5, 9000]]
    page = visit(dealer, "/#file", failures=True)
    give_files(page, {"stock.xlsx": workbook(First=first, Second=second, Third=third)})
    page.get_by_label("Sheet").select_option("First")
    page.get_by_label("Read column 3, Zzz, as").select_option("carat")
    expect(page.locator("#furthest tbody th")).to_contain_text(["Row 40.5 ct"])
    expect(page.locator("#file-sheet option")).to_have_text(
        ["Every sheet that holds stock", "First", "Second", "Third"]
    )
    page.get_by_label("Sheet").select_option("Second")
    expect(page.locator("#furthest tbody th")).to_contain_text(["Row 20.91 ct"])


def test_only_the_last_choice_in_a_menu_counts(visit, dealer):
    page = visit(dealer, "/#file", failures=True)
    give_files(page, {"stock.csv": b"Zzz,Shape,Carat,Color,Clarity,Total\nsafe 2,Oval,1,G,VS2,4000\n"})
    menu = page.get_by_label("Read column 1, Zzz, as")
    fields = [field["name"] for field in dealer.client.get("/score/fields").json()]
    passed = fields[: fields.index("lab") + 1]
    menu.focus()
    for field in passed:
        page.keyboard.press("ArrowDown")
        expect(menu).to_have_value(field)
        if field == "shape":
            # The service has answered for this choice before the next is made.
            expect(page.locator("#file-result [aria-busy=false]")).to_be_attached()
    assert {"shape", "carat"} <= set(passed)
    expect(page.locator("#file-result [aria-busy=false] #furthest")).to_contain_text("1 ct · natural · oval")
    expect(page.get_by_label("Read column 2, Shape, as")).to_have_value("shape")
    expect(menu).to_be_focused()


def test_per_carat_applies_to_a_column_headed_amount(visit, dealer):
    page = visit(dealer, "/#file")
    give_files(page, {"stock.csv": b"Carat,Color,Clarity,Amount\n2,G,VS2,9000\n"})
    expect(page.locator("#furthest")).to_contain_text("€9,000")
    enter(page, price_basis="per-carat")
    expect(page.locator("#furthest")).to_contain_text("€18,000")


def test_a_doubt_names_its_control_and_can_be_answered_in_place(visit, dealer):
    page = visit(dealer, "/#file", failures=True)
    cheap = made_up_stock(12, lab_grown=1).drop("Lab Grown")
    give_files(page, {"stock.csv": cheap.write_csv().encode()})
    expect(page.get_by_role("alert")).to_contain_text("under “Origin”")
    assert "--" not in page.get_by_role("alert").inner_text()
    page.get_by_role("button", name="Origin: lab-grown").click()
    expect(page.locator("#furthest")).to_contain_text("lab-grown")
    expect(page.locator("#file-origin")).to_have_value("lab-grown")


def test_a_second_file_cancels_the_firsts_work_and_keeps_nothing_of_it(visit, dealer):
    page = visit(dealer, "/#file")
    give_files(page, {"first.csv": STOCK.replace(b"Lab Grown", b"Sold")})
    enter(page, origin="lab-grown")
    expect(page.locator("#furthest")).to_contain_text("lab-grown")
    hold(page, "**/score?*")
    with page.expect_request("**/score?*"):
        page.get_by_role("button", name="Download CSV").click()
    hold(page, "**/score/summary*")
    with page.expect_event("requestfailed", lambda request: "/score?" in request.url):
        give_files(page, {"second.csv": STOCK})
    expect(page.locator("#file-result")).to_have_text("Pricing second.csv…")
    expect(page.locator("#file-columns")).to_be_hidden()

    page.route("**/score/summary*", lambda route: route.continue_())
    with page.expect_event("requestfailed", lambda request: "/score/summary" in request.url):
        give_files(page, {"third.csv": b"Weight,Colour,Purity,Total\n1,G,VS2,4000\n"})
    expect(page.locator("#furthest tbody th")).to_contain_text(["1 ct · natural"])
    expect(page.locator("#file-columns tbody th")).to_contain_text(["Weight", "Colour", "Purity", "Total"])


def test_two_downloads_run_at_once_and_a_saved_file_is_asked_for_again(visit, dealer, tmp_path):
    path = tmp_path / "stock.csv"
    path.write_bytes(STOCK)
    page = visit(dealer, "/#file", failures=True)
    page.locator("#file-input").set_input_files(path)
    held = hold(page, "**/score?*format=xlsx")
    page.get_by_role("button", name="Download Excel").click()
    assert len(downloaded_rows(page)) == 12
    with page.expect_download() as excel:
        held[0].continue_()
    assert excel.value.suggested_filename == "stock-priced.xlsx"
    assert excel.value.path().read_bytes().startswith(b"PK")

    path.write_bytes(STOCK + b"\n")
    os.utime(path, (0, 1_000_000))
    page.get_by_role("button", name="Download CSV").click()
    expect(page.get_by_role("alert")).to_have_text("stock.csv has changed since it was dropped. Drop it again.")


def test_a_dropped_files_html_stays_text_and_its_size_adds_nothing_to_the_page(visit, dealer):
    page, markup = visit(dealer, "/#file"), "<img src=x onerror=alert(1)>"
    text = f"Stock #,Carat,Color,Clarity,Total,{markup}\n" + f"{markup},1,G,VS2,5000,{markup}\n" * 5000
    dropped = page.evaluate_handle(
        "([text, name]) => { const drop = new DataTransfer(); drop.items.add(new File([text], name)); return drop }",
        [text, f"{markup}.csv"],
    )
    page.dispatch_event("#file-drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#counts-card-title")).to_have_text("5,000 rows")
    for place in ("#furthest", "#file-columns", "#file-name"):
        expect(page.locator(place)).to_contain_text(markup)
    assert page.locator("main img").count() == 0
    assert page.locator("#file-view *").count() < 1000
