exports.early = "set before the cycle";
exports.seenByPartner = require("./partner.cjs").seen;
exports.file = require("node:path").basename(__filename);
exports.isThis = this === module.exports;
