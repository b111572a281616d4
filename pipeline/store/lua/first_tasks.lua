-- The id and the memory of the earliest task of each run that has one.
--
-- KEYS  1 tasks (sorted index: run id|time|event id)   2 memories (hash)
-- ARGV  run ids

local found = {}
for _, run in ipairs(ARGV) do
  local first = redis.call('ZRANGEBYLEX', KEYS[1], '[' .. run .. '\0', '(' .. run .. '\1', 'LIMIT', 0, 1)[1]
  local id = first and string.match(first, '%z([^%z]*)$')
  local memory = id and redis.call('HGET', KEYS[2], id)
  if memory then found[#found + 1] = {id, memory} end
end
return found
