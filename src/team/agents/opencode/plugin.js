// Tells HOOK of each turn's prompts and of its end, writes what each reply has used to REPLIES, and
// asks GATE before a tool call. The launch defines those above this line.
// For a request, HOOK waits beside the dialog, and prints the owner's answer if that comes first.
import { appendFileSync, existsSync } from "node:fs"
import { dirname } from "node:path"

export const Team = async ({ $, client }) => {
  delete process.env.npm_config_fetch_retries
  const turns = new Map() // the open turn of each session
  const windows = new Map() // the size of each model's context, or 0 if OpenCode does not know it
  const textOf = (parts) =>
    parts.filter((part) => part.type === "text").map((part) => part.text).join("\n")
  const tell = (event) => $`${HOOK} < ${new Response(JSON.stringify(event))}`.quiet()

  const begin = async (session, { message, parts }) => {
    if ((await client.session.get({ path: { id: session } })).data.parentID) return // a sub-agent's
    // A prompt that comes during a turn joins it.
    if (!turns.has(session)) turns.set(session, { turn: message.id })
    const typed = parts.filter((part) => !part.synthetic)
    await tell({ session, turn: turns.get(session).turn, prompt: textOf(typed) })
  }

  const end = async (session) => {
    const open = turns.get(session)
    if (!turns.delete(session)) return
    const request = { path: { id: session }, query: { limit: 1 } }
    const { info, parts } = (await client.session.messages(request)).data[0]
    // An error that OpenCode got over, as by compacting, is followed by a finished reply.
    const error = info.error ?? (info.finish ? undefined : open.error)
    const answer = info.role === "assistant" ? textOf(parts) : ""
    await tell({ turn: open.turn, error, finish: info.finish, answer, context: shareOf(info) })
  }

  const shareOf = ({ modelID, tokens }) => {
    const used = tokens && tokens.input + tokens.output + tokens.cache.read + tokens.cache.write
    return used && windows.get(modelID) ? (100 * used) / windows.get(modelID) : undefined
  }

  const count = ({ id, time, modelID, cost, tokens }) => {
    if (!(tokens?.input || tokens?.output) || !existsSync(dirname(REPLIES))) return
    appendFileSync(REPLIES, `${JSON.stringify({ id, time, modelID, cost, tokens })}\n`)
  }

  const stopAtCap = async ({ sessionID }) => {
    const verdict = existsSync(ALLOWANCE) && (await $`${GATE}`.nothrow().text())
    if (!verdict) return
    for (const id of new Set([sessionID, ...turns.keys()])) client.session.abort({ path: { id } })
    throw new Error(JSON.parse(verdict).reason)
  }

  const pending = new Map() // the requests that have no reply yet, by id

  const ask = async (asked) => {
    const request = { session: asked.sessionID }
    pending.set(asked.id, request)
    await Bun.sleep(50) // under `--auto`, OpenCode replies by itself at once
    if (!pending.has(asked.id)) return
    const stdin = new Blob([JSON.stringify({ asked })])
    request.hook = Bun.spawn(HOOK, { stdin, stderr: "ignore" })
    const { url, body } = await new Response(request.hook.stdout).json()
    const isFirst = pending.has(asked.id) && !(await client._client.post({ url, body })).error
    const is_rejected = request.isRejected ?? (body.reply ?? url).endsWith("reject")
    await tell({ replied: asked.id, is_rejected, in_pane: !isFirst })
  }

  const close = (id, isRejected) => {
    const request = pending.get(id)
    if (!pending.delete(id)) return
    request.isRejected = isRejected
    request.hook?.kill()
  }

  return {
    "tool.execute.before": stopAtCap,
    "chat.params": async ({ model }) => void windows.set(model.id, model.limit?.context),
    "chat.message": ({ sessionID }, output) => begin(sessionID, output).catch(() => {}),
    event: async ({ event: { type, properties } }) => {
      if (type === "message.updated") count(properties.info)
      if (/^(permission|question)\.asked$/.test(type)) ask(properties).catch(() => {})
      if (/^(permission|question)\.(replied|rejected)$/.test(type))
        close(properties.requestID, type === "question.rejected" || properties.reply === "reject")
      if (type === "session.idle")
        for (const [id, { session }] of pending) if (session === properties.sessionID) close(id, true)
      const open = turns.get(properties?.sessionID)
      if (open && type === "session.error") open.error = properties.error
      if (open && type === "session.idle") end(properties.sessionID).catch(() => {})
    },
  }
}
