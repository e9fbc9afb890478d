# Go: net/http, Gin, Echo, Fiber, and the usual databases and directories.
language: go
types:
  "github.com/gin-gonic/gin.Context.Request": net/http.Request
  "github.com/gin-gonic/gin.Context.Writer": net/http.ResponseWriter
  builtin.gin: github.com/gin-gonic/gin
  builtin.r: net/http.Request
  builtin.w: net/http.ResponseWriter
  "github.com/go-ldap/ldap": gopkg.in/ldap
apis:
# net/http.
- match: >-
    net/http.Request.{URL,Form,PostForm,MultipartForm,Header,Trailer,Body,Host,RequestURI,FormValue,PostFormValue,FormFile,
    PathValue,Cookie,Cookies,Referer,UserAgent,BasicAuth,MultipartReader}
    github.com/gorilla/mux.Vars github.com/go-chi/chi.URLParam github.com/julienschmidt/httprouter.Params.ByName
    github.com/gorilla/websocket.Conn.ReadMessage
  source: remote
- {match: "net/http.Request.{WithContext,Clone}", returns: net/http.Request, from: none}
- {match: "net/http.ResponseWriter.Header", does: same}
- {match: "net/http.ResponseWriter.{Set,Add}", when: [0 ~ ^content-type$, 1 ~ plain|json|octet|csv|image], sets: {plain: "true"}}
- {match: "net/http.ResponseWriter.{Set,Add}", sink: open-redirect, args: "1", when: 0 ~ ^location$}
- {match: "net/http.ResponseWriter.{Write,WriteString}", sink: xss, when: this.plain not on}
- {match: "fmt.{Fprint,Fprintf,Fprintln} io.WriteString", sink: xss, args: 1+, when: ["0 : net/http.ResponseWriter", 0.plain not on]}
- {match: "net/http.Redirect", sink: open-redirect, args: "2"}
- {match: "net/http.ServeFile", sink: path-traversal, args: "2"}
- {match: "net/http.SetCookie", sink: insecure-cookie, args: none, when: 1.Secure is off}
- {match: "net/http.Cookie.Valid", from: none}
- {match: "net/http.Client.{Get,Head,Post,PostForm}", sink: ssrf}
- {match: "net/http.NewRequest net.{Dial,DialTimeout}", sink: ssrf, args: "1"}
- {match: "net/http.NewRequestWithContext", sink: ssrf, args: "2"}
- {match: "net/http.{NewRequest,NewRequestWithContext}", returns: net/http.outgoing}
- {match: "net/http.outgoing.Write net/http.Client.Do", from: none}
- {match: "net/http/httputil.NewSingleHostReverseProxy", sink: ssrf}
- {match: "github.com/gorilla/csrf.UnsafeSkipCheck net/http.CrossOriginProtection.AddInsecureBypassPattern", sink: csrf, args: none}
- {match: "net/http.NewCrossOriginProtection", returns: net/http.CrossOriginProtection}
- {match: "*.CheckOrigin=", sink: csrf, args: none, when: 0() is on}
- {match: "github.com/gorilla/sessions.NewCookieStore", returns: github.com/gorilla/sessions.Store}
- {match: "github.com/gorilla/sessions.NewCookieStore", sink: hardcoded-secret, args: none, when: 0 is literal}
- {match: "github.com/gorilla/sessions.{Store,CookieStore}.{Get,New}", returns: github.com/gorilla/sessions.Session, from: none}
- {match: "github.com/gorilla/sessions.Session.Values.[]= github.com/gin-contrib/sessions.Session.Set", sink: trust-boundary, args: 0 1}
- {match: "github.com/gin-contrib/sessions.Default", returns: github.com/gin-contrib/sessions.Session}

# Gin.
- match: >-
    github.com/gin-gonic/gin.Context.{Query,DefaultQuery,GetQuery,QueryArray,GetQueryArray,QueryMap,GetQueryMap,Param,Params,PostForm,
    DefaultPostForm,GetPostForm,PostFormArray,GetPostFormArray,PostFormMap,GetHeader,Cookie,FormFile,MultipartForm,GetRawData}
  source: remote
- match: github.com/gin-gonic/gin.Context.{,Should}Bind{,JSON,XML,YAML,Query,Uri,Header,With,BodyWith} github.com/labstack/echo.Context.Bind github.com/gofiber/fiber.Ctx.{BodyParser,QueryParser}
  source: structured
  into: "0"
- {match: "github.com/gin-gonic/gin.Context.Data", sink: xss, args: "2", when: 1 ~ html}
- {match: "github.com/gin-gonic/gin.Context.Header", when: [0 ~ ^content-type$, 1 ~ html], sets: {html: "true"}}
- {match: "github.com/gin-gonic/gin.Context.String", sink: xss, args: 1+, when: this.html is on}
- {match: "github.com/gin-gonic/gin.Context.Redirect github.com/labstack/echo.Context.Redirect", sink: open-redirect, args: "1"}
- {match: "github.com/gin-gonic/gin.Context.{File,FileAttachment} github.com/labstack/echo.Context.{File,Attachment} github.com/gofiber/fiber.Ctx.{SendFile,Download}", sink: path-traversal}
- {match: "github.com/gin-gonic/gin.Context.SaveUploadedFile", sink: path-traversal, args: "1"}
- {match: "github.com/gin-gonic/gin.Context.SetCookie", sink: insecure-cookie, args: none, when: 5 is off}

# Echo and Fiber.
- {match: "github.com/labstack/echo.Context.{Param,ParamValues,QueryParam,QueryParams,QueryString,FormValue,FormParams,FormFile,Cookie,Cookies}", source: remote}
- {match: "github.com/labstack/echo.Context.Request", returns: net/http.Request}
- {match: "github.com/labstack/echo.Context.{HTML,HTMLBlob}", sink: xss, args: "1"}
- {match: "github.com/gofiber/fiber.Ctx.{Query,Queries,Params,FormValue,FormFile,Cookies,Get,Body,OriginalURL,Path}", source: remote}
- {match: "github.com/gofiber/fiber.Ctx.Redirect", sink: open-redirect}

# SQL. The receiver's type is often not known, and these names mean little else.
- {match: "*.{Query,QueryRow,Exec,Prepare,Queryx,QueryRowx,MustExec,NamedExec,NamedQuery,Preparex,Raw}", sink: sql-injection, form: query, when: [0 not absent, this not tainted, "this !: database/sql.Stmt"]}
- {match: "*.{QueryContext,QueryRowContext,ExecContext,PrepareContext,QueryxContext}", sink: sql-injection, args: "1", form: query, when: "this !: database/sql.Stmt"}
- {match: "*.{Query,QueryRow,Exec,Get,Select}", sink: sql-injection, args: "1", form: query, when: '1 ~ ^\s*(select|insert|update|delete|with)\s'}
- {match: "*.{Prepare,PrepareContext,Preparex}", returns: database/sql.Stmt}
- {match: "database/sql.Stmt.{Query,QueryRow,Exec,QueryContext,QueryRowContext,ExecContext}", from: none}
- {match: "*.{Where,Or,Not,Having,Joins,Order}", sink: sql-injection, form: body, when: '0 ~ .'}
- {match: "gorm.io/gorm.DB.{Where,Order,Group,Select}", sink: sql-injection, form: body, returns: gorm.io/gorm.DB}
- {match: "github.com/lib/pq.{QuoteIdentifier,QuoteLiteral}", cleans: sql-injection}

# MongoDB, LDAP, XML and interpreters.
- {match: "*.{Find,FindOne,FindOneAndUpdate,FindOneAndDelete,UpdateOne,UpdateMany,ReplaceOne,DeleteOne,DeleteMany,CountDocuments,Aggregate}", sink: nosql-injection, args: "1", when: 1 not absent}
- {match: "go.mongodb.org/mongo-driver/bson.UnmarshalExtJSON", from: "0", into: "2", cleans: structured}
- {match: "gopkg.in/ldap.NewSearchRequest", sink: ldap-injection, args: 0 6}
- {match: "gopkg.in/ldap.SearchRequest.{Filter,BaseDN}=", sink: ldap-injection}
- {match: "gopkg.in/ldap.{EscapeFilter,EscapeDN}", cleans: ldap-injection}
- {match: "github.com/antchfx/{xmlquery,htmlquery,jsonquery}.{Find,FindOne,Query,QueryAll}", sink: xpath-injection, args: "1"}
- {match: "{github.com/antchfx/xpath,gopkg.in/xmlpath}.{Compile,MustCompile}", sink: xpath-injection}
- {match: "github.com/lestrrat-go/libxml2.{Parse,ParseString,ParseReader}", sink: xxe, when: 1+ ~ NoEnt}
- {match: "github.com/lestrrat-go/libxml2/parser.New", when: "* ~ NoEnt", returns: github.com/lestrrat-go/libxml2/parser.expanding}
- {match: "github.com/lestrrat-go/libxml2/parser.expanding.{Parse,ParseString,ParseReader}", sink: xxe}
- {match: "{github.com/robertkrimen/otto,github.com/dop251/goja,github.com/traefik/yaegi/interp}.New github.com/yuin/gopher-lua.NewState", returns: builtin.interpreter}
- {match: "builtin.interpreter.{Run,Eval,RunString,DoString} github.com/robertkrimen/otto.Run github.com/expr-lang/expr.{Eval,Compile}", sink: code-injection}
