-- Take one call and some tokens from the day's budget, unless it is spent or the model is resting.
--
-- KEYS  1 the day's spend: `calls`, `tokens` (reservations included), `refused` (the smallest
--         reservation that did not fit), and `ticket:ID` -> `tokens deadline` for each open call
--       2 the model's health: `streak`, `reason`, `passing`, `until`, `probe`, `probe_until`, and
--         `suspect` (the one question that the whole streak came from, if there is one)
-- ARGV  1 ticket id  2 tokens  3 most calls  4 most tokens  5 ms a call may last  6 seconds to keep
--       7 the question that the call is for, if any
-- Returns {'granted', streak}, {'resting', ms left, reason, passing}, {'probing', 0, reason,
-- passing}, {'crowded'}, {'calls'} or {'tokens'}.

local spend, health = KEYS[1], KEYS[2]
local ticket, tokens = 'ticket:' .. ARGV[1], tonumber(ARGV[2])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local deadline = string.format('%d', now + tonumber(ARGV[5]))

local state = redis.call('HMGET', health, 'streak', 'reason', 'passing', 'until', 'probe_until',
  'suspect')
local streak = tonumber(state[1]) or 0
if redis.call('HEXISTS', spend, ticket) == 1 then return {'granted', streak} end -- sent twice

local used = redis.call('HMGET', spend, 'calls', 'tokens', 'refused')
if (tonumber(used[1]) or 0) >= tonumber(ARGV[3]) then return {'calls'} end

local excess = (tonumber(used[2]) or 0) + tokens - tonumber(ARGV[4])
if excess > 0 then
  local fields = redis.call('HGETALL', spend)
  for i = 1, #fields, 2 do
    local held, ends = string.match(fields[i + 1], '^(%d+) (%d+)$')
    if held and tonumber(ends) > now then excess = excess - tonumber(held) end
  end
  if excess <= 0 then return {'crowded'} end -- it may fit once the open calls are settled
  if tokens < (tonumber(used[3]) or math.huge) then
    redis.call('HSET', spend, 'refused', ARGV[2])
    redis.call('EXPIRE', spend, ARGV[6])
  end
  return {'tokens'}
end

if streak > 0 then
  local left = tonumber(state[4]) - now
  local innocent = state[6] ~= '' and state[6] ~= ARGV[7]
  if left > 0 and not innocent then return {'resting', left, state[2], state[3]} end
  if (tonumber(state[5]) or 0) > now then return {'probing', 0, state[2], state[3]} end
  redis.call('HSET', health, 'probe', ARGV[1], 'probe_until', deadline)
end

redis.call('HINCRBY', spend, 'calls', 1)
redis.call('HINCRBY', spend, 'tokens', ARGV[2])
redis.call('HSET', spend, ticket, ARGV[2] .. ' ' .. deadline)
redis.call('HDEL', spend, 'refused')
redis.call('EXPIRE', spend, ARGV[6])
return {'granted', streak}
