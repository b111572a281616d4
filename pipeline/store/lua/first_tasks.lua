-- The memory of each run's earliest task, or false.
--
-- KEYS  1 tasks (sorted index: run id|time|event id)   2 memories (hash)
-- ARGV  run ids

local found = {}
for i, run in ipairs(ARGV) do
  local first = redis.call('ZRANGEBYLEX', KEYS[1], '[' .. run .. '\0', '(' .. run .. '\1', 'LIMIT', 0, 1)[1]
  found[i] = first ~= nil and redis.call('HGET', KEYS[2], string.match(first, '%z([^%z]*)$'))
end
return found
