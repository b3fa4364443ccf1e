// The HTML report in real browsers. tools/test-page runs this.
const { after, before, describe } = require("node:test");
const { Browser } = require("./page/browser.js");

const SUBJECTS = ["filters", "history", "reading", "layout"].map((name) => require(`./page/${name}.js`));

describe("the page", { concurrency: 2 }, () => {
  for (const name of ["chromium", "firefox"]) {
    describe(name, { concurrency: 1 }, () => {
      const browser = new Browser(name);
      before(() => browser.launch());
      after(() => browser.close());
      for (const addTests of SUBJECTS) addTests(browser);
    });
  }
});
