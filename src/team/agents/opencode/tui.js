// After SIGTERM, OpenCode would end with 0, as it does for a person. No signal reaches the thread
// of plugin.js, so this is a plugin of the terminal's.
export default {
  id: "team",
  tui: async () => {
    process.prependOnceListener("SIGTERM", () => process.on("exit", () => (process.exitCode = 143)))
  },
}
