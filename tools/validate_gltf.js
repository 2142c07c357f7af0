// Prints what Khronos's validator finds in each file, and fails if that includes an error.
const fs = require("fs");
const validator = require("gltf-validator");

for (const path of process.argv.slice(2)) {
  validator.validateBytes(new Uint8Array(fs.readFileSync(path)), { maxIssues: 50 }).then(({ issues }) => {
    console.log(`${path}: ${issues.numErrors} errors, ${issues.numWarnings} warnings`);
    for (const { severity, pointer, message } of issues.messages) {
      if (severity < 2) console.log(`  ${pointer}: ${message}`);
    }
    if (issues.numErrors) process.exitCode = 1;
  });
}
