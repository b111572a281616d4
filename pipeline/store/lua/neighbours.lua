-- For each event, the nearest events of its own type before and after it in its run.
--
-- KEYS  1 ledger (hash: event id -> JSON entry)
-- ARGV  1 how many on each side   2 the place of `order` in an entry   3... event id, its run's key
-- Returns for each event {{ids before, nearest first}, {ids after, nearest first}}.

local reach, order_at = tonumber(ARGV[1]), tonumber(ARGV[2])
local window = reach * 3 -- leaves room for the steps that lie between turns

local function alike(members, from, to, by, rank)
  local ids = {}
  for i = from, to, by do
    if #ids < reach and string.sub(members[i], 1, 1) == rank then
      ids[#ids + 1] = string.match(members[i], '%z(.*)$')
    end
  end
  return ids
end

local found = {}
for i = 3, #ARGV, 2 do
  local entry, sides = redis.call('HGET', KEYS[1], ARGV[i]), {{}, {}}
  local order = entry and entry ~= '' and cjson.decode(entry)[order_at]
  local at = order and redis.call('ZRANK', ARGV[i + 1], order .. '\0' .. ARGV[i])
  if at then
    local first = math.max(at - window, 0)
    local members, own = redis.call('ZRANGE', ARGV[i + 1], first, at + window), at - first + 1
    local rank = string.sub(order, 1, 1)
    sides = {alike(members, own - 1, 1, -1, rank), alike(members, own + 1, #members, 1, rank)}
  end
  found[#found + 1] = sides
end
return found
