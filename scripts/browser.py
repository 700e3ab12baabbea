"""The library and the idle page in a real browser. Run it through browser.sh."""

import json
import os
import pathlib
import subprocess
import tempfile
import unittest

from chromium import Browser, serve

# Stops the page's wall clock at a time that outlasts a reload, so that the game's figures are exact.
CLOCK = "Date.now = () => Number(localStorage.clock ?? 1.8e12)"
FILL_QUOTA = """
    for (let size = 1 << 22, key = 0; size >= 1; ) {
        try { localStorage.setItem("other" + key++, "\\u4000".repeat(size)) } catch { size >>= 1 }
    }"""
FREE_QUOTA = "for (const k of Object.keys(localStorage)) if (/^other/.test(k)) delete localStorage[k]"
OPENING = {
    "save_version": 1,
    "stage": 4,
    "player": {"gold": 11, "xp": 4, "level": 2, "click_upgrade_level": 1},
    "enemy_health": 50,
}
HOUR = 3600
SITE = pathlib.Path(os.environ["SITE"])


def setUpModule():
    global BROWSER
    (SITE / "blank.html").write_text('<!doctype html><link rel="icon" href="data:,">')
    BROWSER = unittest.enterModuleContext(Browser(width=760, height=900))


class InBrowser(unittest.TestCase):
    def setUp(self):
        # A port of its own is an origin of its own, with an empty storage.
        self.url = unittest.enterModuleContext(serve(SITE))
        self.pages = []
        self.store = self.enterContext(tempfile.TemporaryDirectory())

    def tearDown(self):
        for page in self.pages:
            page.close()
        self.assertEqual(BROWSER.errors(), [])

    def tab(self):
        self.pages.append(BROWSER.open(self.url + "blank.html"))
        return self.pages[-1]

    def close(self, page):
        self.pages.remove(page)
        page.close()

    def cli(self, *arguments, input=None):
        command = [os.environ["SAVEKEEP"], "--store", self.store, *arguments]
        return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True).stdout


def start(page, module):
    """Loads a WebAssembly module, which runs its `main`, and names its exports `rust`."""
    page.run("window.rust = await import(arguments[0]); await rust.default()", f"./{module}.js")
    return page


class Library(InBrowser):
    def probe(self):
        return start(self.tab(), "probe")

    def test_the_first_program_runs_unchanged(self):
        page = self.tab()
        for _ in range(3):
            start(page, "first").reload()
        page.run("localStorage['savekeep/probe/main'] = localStorage['savekeep/my-game/main']")
        saved = start(page, "probe").run("return [...rust.file('main')]")
        self.cli("import", "main", "-", input=bytes(saved))
        self.assertEqual(json.loads(self.cli("show", "main", "--data")), {"stage": 0, "gold": 15})

    def test_local_storage_conforms(self):
        self.probe().run("rust.conform()")

    def test_compressed_saves_travel_both_ways(self):
        page, text = self.probe(), "slime " * 20_000
        saved = page.run("rust.save('a', arguments[0]); return [...rust.file('a')]", text)
        self.cli("import", "a", "-", input=bytes(saved))
        self.assertEqual(json.loads(self.cli("show", "a", "--data")), text)
        self.cli("import", "b", "-", input=json.dumps(text).encode())
        native = self.cli("export", "b")
        self.assertLess(max(len(saved), len(native)), len(text) / 10)
        loaded = page.run("rust.adopt('b', arguments[0]); return rust.load('b')", list(native))
        self.assertEqual(loaded, text)

    def test_history_stays_within_its_budget(self):
        page = self.probe()
        page.run("for (let i = 0; i < 20; i++) rust.save('a', 'x'.repeat(60000) + i, true)")
        sizes = page.run("return [...rust.history('a')]")
        self.assertEqual(len(sizes), 4)
        self.assertLessEqual(sum(sizes), 256 * 1024)

    def test_a_full_quota_is_an_error_that_changes_nothing_and_passes(self):
        page = self.probe()
        page.run("rust.save('a', 'old'); window.saver = new rust.Saver('a', 0);" + FILL_QUOTA)
        sizes = "return Object.entries(localStorage).map(([k, v]) => [k, v.length]).sort()"
        before = page.run(sizes)
        error = page.run("try { rust.save('a', 'new') } catch (error) { return error }")
        self.assertRegex(error, "^DiskFull")
        page.run("saver.save('newer')")
        page.wait("saver.status().startsWith('Failed(DiskFull')")
        self.assertEqual(page.run(sizes), before)
        self.assertEqual(page.run("return rust.load('a')"), "old")
        page.run(FREE_QUOTA)
        page.wait("saver.status() == 'Saved'")
        self.assertEqual(page.run("return rust.load('a')"), "newer")

    def test_autosave_writes_later_and_only_the_newest(self):
        page = self.probe()
        handed_over = """
            window.saver = new rust.Saver('a', 0.3);
            for (const text of 'xyz') saver.save(text);
            return [saver.status(), rust.load('a')]"""
        self.assertEqual(page.run(handed_over), ["Saving", None])
        page.wait("rust.load('a') == 'z'")
        page.run("saver.save('after the interval')")
        page.wait("rust.load('a') == 'after the interval'")
        self.assertEqual(page.run("return rust.history('a').length"), 2)

    def with_a_save_pending(self):
        page = self.probe()
        page.run("window.saver = new rust.Saver('a', 1e9); saver.save('first')")
        page.wait("saver.status() == 'Saved'")
        page.run("saver.save('pending'); await new Promise(done => setTimeout(done, 100))")
        self.assertEqual(page.run("return rust.load('a')"), "first")
        return page

    def test_autosave_flushes_when_the_page_is_hidden(self):
        self.with_a_save_pending()
        self.probe().wait("rust.load('a') == 'pending'")

    def test_autosave_flushes_when_the_tab_is_closed(self):
        self.close(self.with_a_save_pending())
        self.probe().wait("rust.load('a') == 'pending'")

    def test_a_state_handed_over_as_the_page_goes_is_saved(self):
        for event in ["pagehide", "visibilitychange"]:
            page = self.with_a_save_pending()
            page.run("addEventListener(arguments[0], e => saver.save(e.type))", event)
            page.reload()
            self.assertEqual(start(page, "probe").run("return rust.load('a')"), event)

    def test_a_stale_tab_gets_a_conflict_and_keeps_its_state(self):
        stale = self.probe()
        stale.run("rust.save('a', 'start'); window.saver = new rust.Saver('a', 0)")
        other = self.probe()
        other.wait("rust.load('a') == 'start'")
        other.run("rust.save('a', 'theirs')")
        stale.wait("rust.load('a') == 'theirs'")
        stale.run("saver.save('mine')")
        self.assertEqual(stale.wait("saver.kept('a')"), "mine")
        self.assertEqual(stale.run("return rust.load('a')"), "theirs")

    def test_events_outlive_a_page_that_never_closed_its_log(self):
        page = self.probe()
        page.run("window.log = new rust.Log('a'); log.record('a')")
        self.assertTrue(page.run("return log.record_async('b')"))
        page.run("log.record('c');" + FILL_QUOTA)
        self.assertRaises(RuntimeError, page.run, "log.record('refused')")
        self.assertEqual(page.run("return log.state()"), "abc")
        page.run(FREE_QUOTA)
        page.reload()
        start(page, "probe").run("const log = new rust.Log('a'); log.record('d'); log.close()")
        self.assertEqual(page.run("return rust.load('a')"), "abcd")


class IdlePage(InBrowser):
    def game(self):
        page = self.tab()
        page.devtools("Page.addScriptToEvaluateOnNewDocument", source=CLOCK)
        page.go(self.url)
        page.wait("document.querySelector('#saving').textContent == 'Saved'")
        return page

    def shows(self, page, **figures):
        for name, text in figures.items():
            page.wait(f"document.querySelector('[data-text={name}]').textContent == '{text}'")

    def says(self, page, selector, text):
        page.wait("document.querySelector(arguments[0]).innerText.includes(arguments[1])", selector, text)

    def opening(self):
        page = self.game()
        for button in ["#slime"] * 10 + ["#buy"] + ["#slime"] * 6:
            page.click(button)
        return page

    def load_code(self, page, code):
        page.run("document.querySelector('details').open = true")
        page.run("document.querySelector('#code').value = arguments[0]", code)
        page.click("#import")

    def test_play_reload_resume_and_come_back_an_hour_later(self):
        page = self.opening()
        page.reload()
        self.shows(page, stage="4", level="2", gold="11", health="50")
        page.go(self.url + "blank.html")
        page.run("localStorage.clock = Date.now() + arguments[0]", HOUR * 1000)
        page.go(self.url)
        self.shows(page, stage="131", level="48", gold="17,410")
        self.says(page, "#news", "Away for 1h: earned 17,399 gold")
        self.says(page, "#saving", "Saved")
        if path := os.environ.get("SCREENSHOT"):
            page.screenshot(path)

    def test_share_codes_go_to_the_command_line_and_back(self):
        page = self.opening()
        page.click("summary")
        page.click("#export")
        code = page.run("return document.querySelector('#code').value")
        self.cli("import", "idle", "-", input=code.encode())
        self.assertEqual(json.loads(self.cli("export", "idle", "--plain")), OPENING)

        self.cli("idle", "other", input=b"away 30d\n")
        stage = json.loads(self.cli("show", "other", "--data"))["stage"]
        page.run("localStorage.clock = 0")  # no time away
        self.load_code(page, self.cli("export", "other", "--code").decode())
        self.shows(page, stage=f"{stage:,}")
        page.reload()
        self.shows(page, stage=f"{stage:,}")

    def test_a_bad_code_changes_nothing_and_stays_text(self):
        page = self.opening()
        self.cli("idle", input=b"")
        for code, why in [
            (self.cli("export", "idle", "--code").decode()[:-20], "cut short"),
            (json.dumps(OPENING | {"stage": 0}), "stage is 0"),
            (json.dumps(OPENING | {"save_version": 99}), "too new: 99"),
            (json.dumps(OPENING | {"stage": "<img src=x>"}), "<img src=x>"),
            ("", "empty"),
        ]:
            self.load_code(page, code)
            self.assertRegex(page.text("#shared"), f"^Nothing was changed: .*{why}")
        page.reload()
        self.shows(page, stage="4", gold="11")

    def test_a_damaged_save_is_recovered(self):
        page = self.opening()
        page.go(self.url + "blank.html")
        page.run("localStorage['savekeep/savekeep/idle'] = 'undefined'")
        page.go(self.url)
        self.says(page, "#news", "recovered from revision")
        self.shows(page, stage="4", gold="11")

    def test_a_full_quota_is_shown_until_it_passes(self):
        page = self.game()
        page.run(FILL_QUOTA)
        page.click("#slime")
        self.says(page, "#failure", "Not saved")
        page.run(FREE_QUOTA)
        page.wait("document.querySelector('#failure').hidden")
        page.reload()
        self.shows(page, health="15")

    def test_a_game_whose_storage_was_cleared_can_be_rescued_by_its_code(self):
        page = self.opening()
        page.run("localStorage.clear()")
        page.click("#slime")
        self.says(page, "#failure", "was deleted")
        for button in ["summary", "#export", "#import"]:
            page.click(button)
        page.reload()
        self.shows(page, stage="4", health="42")

    def test_the_older_of_two_tabs_stops_and_can_take_the_slot_back(self):
        first = self.opening()
        self.says(first, "#saving", "Saved")
        second = self.game()
        second.click("#slime")
        self.says(second, "#saving", "Saved")
        self.shows(second, health="42")
        for _ in range(2):
            first.run("document.querySelector('#slime').click()")
        first.wait("!document.querySelector('#displaced').hidden")
        first.click("#mine")
        first.reload()
        self.shows(first, health="34")


if __name__ == "__main__":
    unittest.main()
