import { findBrowser, NO_BROWSER } from "../../tools/browser";

/** Without a browser the tests are skipped, with the reason in their title, or fail if REQUIRE_TOOLS is 1. */
export function describeInBrowser(title: string, define: (this: Mocha.Suite) => void) {
  if (findBrowser() || process.env.REQUIRE_TOOLS === "1") describe(title, define);
  else describe(title, () => it(`is skipped. ${NO_BROWSER}`));
}
