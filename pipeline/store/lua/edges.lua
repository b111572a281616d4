-- Lists edges, skipping from one far end to the next so that repeats cost nothing.
--
-- KEYS  1 facts (sorted index: key|direction|predicate|other|age|memory id|exclusive)
-- ARGV  1 JSON: for each side, its prefixes   2 JSON: the far ends wanted, or null for any
--       3 edges per side   4 memories per edge   5 the age of the newest assertion wanted, or ''
-- Returns JSON: for each side, a list of [other, memory id...].

local wanted, limit, per_edge, newest = cjson.decode(ARGV[2]), tonumber(ARGV[3]), ARGV[4], ARGV[5]

local function range(from, to, count)
  return redis.call('ZRANGEBYLEX', KEYS[1], '[' .. from, '(' .. to, 'LIMIT', 0, count)
end

local function add_edge(edges, prefix, other)
  local edge, start = {other}, prefix .. other
  for i, member in ipairs(range(start .. '\0' .. newest, start .. '\1', per_edge)) do
    edge[i + 1] = string.match(member, '^%z%x+%z([^%z]*)', #start + 1)
  end
  if #edge > 1 then edges[#edges + 1] = cjson.encode(edge) end
end

local sides = {}
for i, prefixes in ipairs(cjson.decode(ARGV[1])) do
  local edges = {}
  for _, prefix in ipairs(prefixes) do
    if wanted ~= cjson.null then
      for _, other in ipairs(wanted) do
        if #edges < limit then add_edge(edges, prefix, other) end
      end
    else
      local from = prefix
      while #edges < limit do
        local member = range(from, prefix .. '\255', 1)[1]
        if not member then break end
        local other = string.match(member, '^[^%z]*', #prefix + 1)
        add_edge(edges, prefix, other)
        from = prefix .. other .. '\1'
      end
    end
  end
  sides[i] = '[' .. table.concat(edges, ',') .. ']'
end
return '[' .. table.concat(sides, ',') .. ']'
