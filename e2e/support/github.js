// A stand-in for GitHub on the loopback interface, written from its documentation: git over HTTP, the few REST
// endpoints that the Action uses, and Pages.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { scratch } from "./programs.js";

export const REPOSITORY = "acme/solver";
export const TOKENS = { write: "ghs_write0secret", read: "ghs_read0secret", personal: "github_pat_0secret" };

const USERS = {
  [TOKENS.write]: { login: "github-actions[bot]", type: "Bot" },
  [TOKENS.personal]: { login: "maintainer", type: "User" },
};
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

/**
 * @typedef {import("node:http").IncomingMessage} Request
 * @typedef {{status: number, headers?: Record<string, string>, body?: Buffer | string}} Answer
 * @typedef {{id: number, pr: number, body: string, user: {login: string, type: string}}} Comment
 * @typedef {{ref: string, sha: string, repo: {full_name: string}}} Side
 * @typedef {{number: number, head: Side, base: Side, merge_commit_sha?: string}} PullRequest
 */

/**
 * @param {number} status
 * @param {unknown} value
 * @param {Record<string, string>} [headers]
 * @returns {Answer}
 */
export function json(status, value, headers) {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(value) };
}

const NOT_FOUND = json(404, { message: "Not Found" });

export class GitHub {
  root = scratch("github");
  url = "";
  hasPages = true;
  /** @type {Comment[]} */
  comments = [];
  /** @type {PullRequest[]} */
  pullRequests = [];
  /** @type {Record<string, unknown>} what GET gives at other paths of the repository, such as `pulls/7/files` */
  resources = {};
  /** @type {{status: string, commit: string}[]} of Pages */
  builds = [];
  /** @type {string[]} as `GET /path` */
  requests = [];
  /** What git has downloaded. */
  gitBytes = 0;
  /** @type {(request: string) => Answer | undefined} answers in GitHub's place, if it likes */
  intercept = () => undefined;
  #lastId = 0;
  #server = createServer(async (request, response) => {
    const { status, headers, body } = await this.#answer(request);
    response.writeHead(status, headers).end(body);
  });

  async start() {
    this.addRepository(REPOSITORY);
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (this.#server.address()).port}`;
    return this;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /** @param {string} name */
  addRepository(name) {
    mkdirSync(join(this.root, `${name}.git`), { recursive: true });
    this.git(["init", "--bare", "--quiet"], name);
    this.git(["config", "uploadpack.allowFilter", "true"], name);
  }

  /**
   * Runs git in a repository on the server.
   * @param {string[]} args
   * @param {string} [input]
   */
  git(args, repository = REPOSITORY, input = undefined) {
    const env = { PATH: process.env.PATH, GIT_DIR: join(this.root, `${repository}.git`) };
    return execFileSync("git", args, { env, input, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 }).trimEnd();
  }

  /**
   * @param {number} pr
   * @param {string} body
   * @param {Comment["user"]} user
   */
  addComment(pr, body, user) {
    const comment = { id: ++this.#lastId, pr, body, user };
    this.comments.push(comment);
    return comment;
  }

  /**
   * Builds Pages from the branch.
   * @returns {string} the folder that is served
   */
  deploy(repository = REPOSITORY) {
    const [folder, archive] = [join(this.root, "pages", repository), join(this.root, "pages.tar")];
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    this.git(["archive", `--output=${archive}`, "gh-pages"], repository);
    execFileSync("tar", ["-xf", archive, "-C", folder]);
    this.builds.push({ status: "built", commit: this.git(["rev-parse", "gh-pages"], repository) });
    return folder;
  }

  /** @param {Request} request */
  async #answer(request) {
    const [url, body] = [new URL(request.url ?? "", this.url), await buffer(request)];
    this.requests.push(`${request.method} ${request.url}`);
    const intercepted = this.intercept(`${request.method} ${request.url}`);
    if (intercepted) return intercepted;
    if (url.pathname.startsWith("/pages/")) return this.#page(url);
    return url.pathname.startsWith("/api/") ? this.#api(request, url, body) : this.#git(request, url, body);
  }

  /**
   * @param {URL} url
   * @returns {Answer}
   */
  #page(url) {
    const file = join(this.root, url.pathname, url.pathname.endsWith("/") ? "index.html" : "");
    const headers = {
      "content-type": TYPES[extname(file)] ?? "application/octet-stream",
      "cache-control": "max-age=600",
    };
    return existsSync(file) ? { status: 200, headers, body: readFileSync(file) } : NOT_FOUND;
  }

  /**
   * @param {Request} request
   * @param {URL} url
   * @param {Buffer} body
   * @returns {Answer}
   */
  #api({ method, headers }, url, body) {
    const token = headers.authorization?.replace("Bearer ", "") ?? "";
    const [user, forbidden] = [USERS[token], json(403, { message: "Resource not accessible by integration" })];
    if (!Object.values(TOKENS).includes(token)) return json(401, { message: "Bad credentials" });
    if (!headers["user-agent"] || (method !== "GET" && !user)) return forbidden;
    if (url.pathname === "/api/user") return user?.type === "User" ? json(200, user) : forbidden;

    const [, repository, rest = ""] = url.pathname.match(/^\/api\/repos\/([^/]+\/[^/]+)\/(.*)$/) ?? [];
    const number = Number(rest.match(/\d+/));
    const text = body.length > 0 ? (JSON.parse(String(body)).body ?? "") : "";
    if (text.length > 65_536) return json(422, { message: "Validation Failed" });
    const comment = this.comments.find(({ id }) => id === number);
    switch (`${method} ${rest.replace(/\d+/, "N")}`) {
      case "GET pages": {
        const site = { html_url: `${this.url}/pages/${repository}/`, build_type: "legacy" };
        return this.hasPages ? json(200, { ...site, source: { branch: "gh-pages", path: "/" } }) : NOT_FOUND;
      }
      case "GET pages/builds/latest":
        return this.builds.length > 0 ? json(200, this.builds.at(-1)) : NOT_FOUND;
      case "POST pages/builds":
        if (String(body) !== "{}") return json(400, { message: "Problems parsing JSON" });
        this.deploy(repository);
        return json(201, { status: "queued" });
      case "GET pulls": {
        const label = (/** @type {Side} */ head) => `${head.repo.full_name.split("/")[0]}:${head.ref}`;
        return paged(
          url,
          this.pullRequests.filter(({ head }) => label(head) === url.searchParams.get("head")),
        );
      }
      case "GET pulls/N":
        return json(
          200,
          this.pullRequests.find((pr) => pr.number === number),
        );
      case "GET issues/N/comments":
        return paged(
          url,
          this.comments.filter(({ pr }) => pr === number),
        );
      case "POST issues/N/comments":
        return json(201, this.addComment(number, text, user));
      case "PATCH issues/comments/N":
        return comment ? json(200, Object.assign(comment, { body: text })) : NOT_FOUND;
      case "DELETE issues/comments/N":
        this.comments = this.comments.filter((other) => other !== comment);
        return comment ? { status: 204 } : NOT_FOUND;
      default:
        return method === "GET" && rest in this.resources ? json(200, this.resources[rest]) : NOT_FOUND;
    }
  }

  /**
   * Anyone may fetch. A push needs a token that can write.
   * @param {Request} request
   * @param {URL} url
   * @param {Buffer} body
   * @returns {Promise<Answer>}
   */
  async #git({ method, headers }, url, body) {
    const token = atob(headers.authorization?.replace("Basic ", "") ?? "").split(":")[1];
    if (url.href.includes("git-receive-pack")) {
      if (!headers.authorization) return { status: 401, headers: { "www-authenticate": 'Basic realm="GitHub"' } };
      if (!USERS[token]) return { status: 403, headers: { "content-type": "text/plain" }, body: "Permission denied." };
    }
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: this.root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: String(headers["git-protocol"] ?? ""),
      REMOTE_USER: "job",
      REQUEST_METHOD: method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: headers["content-type"],
      HTTP_CONTENT_ENCODING: headers["content-encoding"],
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    backend.stdin.on("error", () => {}).end(body);
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const fields = String(output.subarray(0, end))
      .split("\r\n")
      .map((line) => line.split(": "));
    const { Status = "200", ...rest } = Object.fromEntries(fields);
    this.gitBytes += output.length;
    // Only a push with the workflow's own token starts no build.
    const pushedTo = url.pathname.match(/^\/(.*)\.git\/git-receive-pack$/)?.[1];
    if (pushedTo && token === TOKENS.personal && output.includes("ok refs/heads/gh-pages")) this.deploy(pushedTo);
    return { status: Number.parseInt(Status, 10), headers: rest, body: output.subarray(end + 4) };
  }
}

/**
 * One page of a list, with links to the others.
 * @param {URL} url
 * @param {unknown[]} items
 */
function paged(url, items) {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const [page, last] = [Number(url.searchParams.get("page") ?? 1), Math.ceil(items.length / size)];
  const pages = { ...(page > 1 && { prev: page - 1 }), ...(page < last && { next: page + 1, last }) };
  const links = Object.entries(pages).map(([relation, number]) => {
    url.searchParams.set("page", String(number));
    return `<${url}>; rel="${relation}"`;
  });
  return json(200, items.slice((page - 1) * size, page * size), links.length > 0 ? { link: links.join(", ") } : {});
}
