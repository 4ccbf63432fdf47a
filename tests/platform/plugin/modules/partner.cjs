module.exports = { seen: Object.keys(require("./counter.cjs")) };
