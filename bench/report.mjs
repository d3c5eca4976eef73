// Runs one suite and prints its figures.
const [suite] = process.argv.slice(2);

console.log(`\n${suite}`);
try {
  const { measure } = await import(`./${suite}.mjs`);
  for (const { name, value, target } of await measure()) {
    console.log(`  ${name.padEnd(68)} ${String(value).padEnd(12)}${target ? ` target: ${target}` : ""}`.trimEnd());
  }
} catch (error) {
  console.log(`  not measured: ${error.message}`);
  process.exitCode = 1;
}
