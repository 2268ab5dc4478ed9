// Written by kiln. Loads the addon from the package for this platform.
"use strict";

/** @type {{name: string, optionalDependencies: Record<string, string>}} */
const { name, optionalDependencies } = require("./package.json");

/** @returns {boolean} */
function hasMusl() {
  return process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime;
}

/** @type {string} */
const platform = `${process.platform}-${process.arch}${hasMusl() ? "-musl" : ""}`;
/** @type {string | undefined} */
const chosen = [`${name}-${platform}`, `${name}-${process.platform}-universal`].find((one) => one in optionalDependencies);
if (!chosen) {
  throw new Error(`${name} has no build for ${platform}`);
}
try {
  require.resolve(chosen);
} catch (cause) {
  throw new Error(`${name} needs the package ${chosen}: install again, without --omit=optional`, { cause });
}
module.exports = require(chosen);
