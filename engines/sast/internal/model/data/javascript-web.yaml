# JavaScript and TypeScript: Express and its like, Koa, NestJS, Next.js and React.
language: javascript
types:
  "{builtin.req,express.Request,next.NextApiRequest,fastify.FastifyRequest}": express.request
  "{builtin.res,express.Response,next.NextApiResponse,fastify.FastifyReply}": express.response
  express.request: express.distinctive http.IncomingMessage
  express.response: http.ServerResponse
  "{express,express.Router,fastify}": express.routes
  "next/server.NextRequest": builtin.Request
  "next/server.NextResponse": builtin.Response
  next.context.req: express.request
  next.context.res: express.response
  koa.Context.request: express.request
  koa.Context.session: express.distinctive.session
  react-router: react-router-dom
entries:
- {parameters: '^(req|request),_?(res|resp|response|reply)\b', types: express.request express.response}
- {parameters: '^_req,res\b', types: _ express.response}
- {parameters: '^_?(err|error),(req|request),(res|response)\b', types: _ express.request express.response}
- {name: ^(GET|POST|PUT|PATCH|DELETE|middleware)$, types: builtin.Request next.context}
- {name: ^getServerSideProps$, types: next.context}
- {path: '(^|/)page\.[jt]sx?$', input: '(?s)^\{.*\b(searchParams|params)\b'}
- {parameters: ^req\b, types: express.distinctive}
- {parameters: '^ctx(,next)?$', imports: koa, types: koa.Context}
- {decorator: ^(Get|Post|Put|Patch|Delete|All)$, input: '^@(Query|Body|Param|Headers)\(', except: Parse(Int|UUID|Bool|Enum)Pipe, source: structured}
apis:
- {match: "express.routes.{get,post,put,patch,delete,all,use}", callback: express.request express.response, from: none}
- {match: "express.routes.route", returns: express.routes}
- {match: "*.{get,post,put,patch,delete,all}", when: [-1 is function, 0 ~ ^/], callback: express.request express.response, from: none}

# The distinctive members are those that tell a request by themselves.
- {match: "express.distinctive.{query,body,cookies} koa.Context.query", source: structured}
- {match: "express.distinctive.params express.request.{get,header,param,originalUrl,path,hostname,files,file,rawBody}", source: remote}
- {match: "koa.Context.{params,headers,url,path,querystring,get} koa.Context.cookies.get", source: remote}
- {match: "express.distinctive.session.[]=", sink: trust-boundary, args: 0 1}
- {match: "express.response.send", sink: xss, form: body, when: [this.plain not on, 0 not list]}
- {match: "koa.Context.body=", sink: xss, form: body}
- {match: "express.response.{type,contentType}", when: '0 ~ plain|json|te?xt$', sets: {plain: "true"}}
- {match: "express.response.{status,code,type,contentType,append}", does: same}
- {match: "express.response.{json,jsonp,render}", from: none}
- {match: "express.response.{redirect,location} koa.Context.redirect", sink: open-redirect, args: "-1"}
- {match: "express.response.{sendFile,sendfile,download}", sink: path-traversal, when: 1.root|2.root is absent}
- {match: "express.response.{sendFile,download}", sink: path-traversal, args: 1.root, when: 1 is map}
- {match: "express.response.render", sink: path-traversal}
- {match: "express.response.{cookie,setCookie} koa.Context.cookies.set", sink: insecure-cookie, args: none, when: 2.secure is off}
- {match: "express-session", sink: insecure-cookie, args: none, when: 0.cookie.secure is off}
- {match: "{express-session,cookie-session}", sink: hardcoded-secret, args: none, when: 0.secret is literal}
- {match: "cookie-session", sink: insecure-cookie, args: none, when: 0.secure ~ ^false$}
- {match: "*.{csrf,csrfProtection,csrfPrevention,checkOrigin}=", sink: csrf, args: none, when: 0 ~ ^false$}
- {match: "csurf", sink: csrf, args: none, when: 0.ignoreMethods ~ ^(post|put|delete|patch)$}

# Next.js and React.
- {match: "builtin.Request.{url,nextUrl,headers,cookies,text,formData,body} next.context.{params,resolvedUrl}", source: remote}
- {match: "builtin.Request.json next.context.query", source: structured}
- {match: "next/headers.{headers,cookies} {next/navigation,react-router-dom}.{useSearchParams,useParams,useLocation}", source: remote}
- {match: "{next/router,next/navigation}.useRouter", returns: next/router.router}
- {match: "next/router.router.{query,asPath}", source: remote}
- {match: "builtin.Response.redirect next/navigation.{redirect,permanentRedirect} next/router.router.{push,replace}", sink: open-redirect, form: body}
- {match: "builtin.Response", sink: xss, form: body, when: 1.headers.content-type ~ html}
- {match: "builtin.Response.json", from: none}
