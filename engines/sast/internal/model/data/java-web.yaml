# Java: servlets, Spring and JAX-RS.
language: java
types:
  "{HttpServletRequest,HttpServletRequestWrapper,ServletRequestWrapper,WebRequest,NativeWebRequest,MultipartHttpServletRequest,builtin.request}": ServletRequest
  "{HttpServletResponse,HttpServletResponseWrapper,builtin.response}": ServletResponse
  JspWriter: ResponseWriter
entries:
- decorator: ^(Get|Post|Put|Patch|Delete|Request)Mapping$
  input: .
  except: '\b(Model|ModelMap|BindingResult|Errors|Principal|Authentication\w*|Locale|Http\w*Session|\w*ServletRe\w+|WebRequest|RedirectAttributes|Pageable|Value|SessionAttribute|RequestAttribute|Writer|OutputStream)\b'
  result: Controller.view
- {decorator: ^(Get|Post|Put|Patch|Delete|Request)Mapping$, class: RestController, unless: '(?i)produces.*(json|plain)', result: Controller.body}
- {decorator: ^ResponseBody$, unless: '(?i)produces.*(json|plain)', result: Controller.body}
- {decorator: ^(GET|POST|PUT|PATCH|DELETE)$, input: ., except: '@Context|@Suspended'}
- {parameters: ., input: '@(Request(Param|Body|Header|Part)|PathVariable|CookieValue|(Query|Path|Form|Header|Cookie)Param)\b'}
apis:
- match: >-
    ServletRequest.{getParameter,getParameterValues,getParameterMap,getParameterNames,getHeader,getHeaders,getHeaderNames,getHeaderValues,
    getCookies,getQueryString,getRequestURI,getRequestURL,getPathInfo,getPathTranslated,getServletPath,getInputStream,getReader,getPart,getParts,
    getContentType,getRequestedSessionId,getServerName,getFile}
  source: remote
- {match: "ServletRequest.getSession", returns: HttpSession, from: none}
- {match: "{ServletRequest,HttpSession}.setAttribute", does: put}
- {match: "{ServletRequest,HttpSession}.getAttribute", does: get}
- {match: "ServletRequest.getRequestDispatcher", sink: path-traversal}
- {match: "HttpSession.{setAttribute,putValue}", sink: trust-boundary, args: 0 1}

- {match: "ServletResponse.{getWriter,getOutputStream}", does: same, returns: ResponseWriter}
- {match: "{PrintWriter,PrintStream,BufferedWriter,OutputStreamWriter}", does: same, args: "0", returns: ResponseWriter, when: "0 : ResponseWriter"}
- {match: "ServletResponse.setContentType", when: 0 ~ plain|json|octet|csv, sets: {plain: "true"}}
- {match: "ResponseWriter.{print,println,write,append,printf,format}", sink: xss, args: "*", when: this.plain not on}
- {match: "ResponseWriter.{append,printf,format}", does: same}
- {match: "ServletResponse.sendRedirect RedirectView {HttpHeaders.setLocation,Response.seeOther,Response.temporaryRedirect}", sink: open-redirect}
- {match: "ServletResponse.{setHeader,addHeader} *.header", sink: open-redirect, args: "1", when: 0 ~ ^location$}
- {match: "ServletResponse.{setHeader,addHeader}", sink: insecure-cookie, args: none, when: [0 ~ ^set.cookie$, 1 ~ =, 1 !~ secure]}
- {match: "Cookie.setSecure", sets: {secure: "0"}}
- {match: "ServletResponse.addCookie", sink: insecure-cookie, args: none, when: 0.secure is off}
- {match: "ResponseCookie.from ResponseCookie.builder.{httpOnly,path,maxAge,domain,sameSite,secure}", returns: ResponseCookie.builder}
- {match: "ResponseCookie.builder.secure", sink: insecure-cookie, args: none, when: 0 is off}

- {match: "Controller.view ModelAndView", sink: open-redirect, form: body, when: "0 ~ ^redirect:"}
- {match: "Controller.body", sink: xss, form: body, when: 0 not list}
- {match: "ResponseEntity.ok ResponseEntity.builder.body", from: "0", when: 0 not map}
- {match: "ResponseEntity.{ok,status,badRequest}", returns: ResponseEntity.builder, when: 0 not tainted}
- {match: "ResponseEntity.ok ResponseEntity.builder.body", from: none, when: 0 is map}
- {match: "*.csrf", returns: CsrfConfigurer, callback: CsrfConfigurer}
- {match: "*.csrf", sink: csrf, args: none, when: 0 ~ ^disable$}
- {match: "CsrfConfigurer.disable", sink: csrf, args: none}
