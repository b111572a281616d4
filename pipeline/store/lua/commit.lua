-- Applies one Change: every command if every guard still holds, else none.
--
-- ARGV[1]  JSON list of guards, each [read command, the reply that it gave earlier]
-- ARGV[2]  JSON list of commands: Redis's own, or the lower-case ones defined here
-- ARGV[3]  the format that the caller writes
-- ARGV[4...]  bytes, which JSON cannot hold. A command has [n] in place of the nth.
-- KEYS[1]  meta
-- Returns 1 if applied, 0 if a guard failed, or minus the stored format if that is newer.

local call = redis.call

local format = tonumber(call('HGET', KEYS[1], 'format') or 0)
if format > tonumber(ARGV[3]) then return -format end

local function same(reply, expected)
  if type(expected) == 'table' then
    if #reply ~= #expected then return false end
    for i = 1, #expected do
      if not same(reply[i], expected[i]) then return false end
    end
    return true
  end
  if expected == cjson.null then return reply == false end
  if type(expected) == 'number' then return tonumber(reply) == expected end
  return reply == expected
end

local own = {}

-- Counters that vanish at zero, so that undoing an event leaves no trace of it.
function own.tally(key, field, amount)
  if call('HINCRBY', key, field, amount) == 0 then call('HDEL', key, field) end
end

function own.rank(key, member, amount)
  if tonumber(call('ZINCRBY', key, amount, member)) == 0 then call('ZREM', key, member) end
end

function own.hdel_if(key, field, value)
  if call('HGET', key, field) == value then call('HDEL', key, field) end
end

-- A tombstone never takes the place of an event, and is counted once.
function own.bury(ledger, id, state)
  if call('HSETNX', ledger, id, '') == 1 then call('HINCRBY', state, 'tombstones', 1) end
end

function own.if_exists(key, ...)
  if call('EXISTS', key) == 1 then call(...) end
end

function own.unless_exists(key, ...)
  if call('EXISTS', key) == 0 then call(...) end
end

-- Gives `member` the lowest score in `source`, or removes it if `source` is empty.
function own.follow(key, member, source)
  local first = call('ZRANGE', source, 0, 0, 'WITHSCORES')
  if first[2] then call('ZADD', key, first[2], member) else call('ZREM', key, member) end
end

function own.append(stream, group, ...)
  if call('EXISTS', stream) == 0 then call('XGROUP', 'CREATE', stream, group, 0, 'MKSTREAM') end
  call('XADD', stream, '*', ...)
end

-- A line of the journal, stamped with the life of its namespace and the time.
function own.journal(stream, kind, namespace, state, ...)
  local born = state ~= '' and call('HGET', state, 'born') or ''
  call('XADD', stream, '*', 'kind', kind, 'namespace', namespace, 'born', born,
    'items', cjson.encode({...}), 'time', table.concat(call('TIME'), ' '))
end

function own.drop_if_empty(stream)
  if call('XLEN', stream) == 0 then call('DEL', stream) end
end

function own.wake(flag, seconds, queue, message)
  if call('SET', flag, message, 'NX', 'EX', seconds) then call('LPUSH', queue, message) end
end

for _, guard in ipairs(cjson.decode(ARGV[1])) do
  if not same(call(unpack(guard[1])), guard[2]) then return 0 end
end
for _, command in ipairs(cjson.decode(ARGV[2])) do
  for i = 2, #command do
    if type(command[i]) == 'table' then command[i] = ARGV[3 + command[i][1]] end
  end
  local handler = own[command[1]]
  if handler then handler(unpack(command, 2)) else call(unpack(command)) end
end
return 1
