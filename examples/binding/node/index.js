"use strict";

// kiln adds this file to the package.
/** @type {{square: (number: number) => number}} */
const addon = require("./kiln-addon.cjs");

exports.square = addon.square;
