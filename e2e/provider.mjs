// An OpenID provider with one client, which must use PKCE. Any password opens any account, and all are in `admins`.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { createRequire } from "node:module";

const { default: Provider } = createRequire(`${process.env.PACKAGES}/`)("oidc-provider");
const { issuer, client, certificate, key } = JSON.parse(readFileSync("settings.json"));

const provider = new Provider(issuer, {
  clients: [client],
  pkce: { required: () => true },
  claims: { profile: ["preferred_username", "groups"], email: ["email"] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, preferred_username: sub, groups: ["admins"] }) }),
});
for (const event of ["authorization.error", "grant.error", "server_error"]) {
  provider.on(event, (_, error) => console.log(`${event}: ${error.error_detail ?? error.error_description ?? error}`));
}

const { hostname, port } = new URL(issuer);
createServer({ cert: certificate, key }, provider.callback()).listen(port, hostname, () => console.log("listening"));
