/** Records the runs from which the taught namespace learns. */

import { connect, Forum, TAUGHT } from "./forum.js";

const client = connect({ namespace: TAUGHT });
const topics = "harvest invoices weather choir parking backups recipes elections".split(" ");
for (const [number, text] of topics.entries()) {
  const forum = new Forum().in(await client.run(`Post the news on ${text}`));
  await forum.post({ text }).catch(() => {});
  await forum.vote();
  await forum.signIn();
  const work = [() => forum.post({ text }), forum.vote];
  for (const call of number % 2 ? work : work.reverse()) await call(); // neither needs the other
}
await client.sync();
