# Python: Flask, Django, FastAPI, aiohttp and Tornado.
language: python
types:
  quart: flask
  "{flask.request,builtin.request}": flask.Request
  builtin.request: django.distinctive
  "{werkzeug.Request,werkzeug.wrappers.Request}": flask.Request
  builtin.session: flask.session
  builtin.redirect: flask.redirect
  builtin.render_template: flask.render_template
  builtin.render_template_string: flask.render_template_string
  builtin.make_response: flask.make_response
  builtin.jsonify: flask.jsonify
  builtin.send_file: flask.send_file
  builtin.abort: flask.abort
  builtin.HttpResponse: django.http.HttpResponse
  builtin.csrf_exempt: django.views.decorators.csrf.csrf_exempt
  "{django.http.HttpRequest,rest_framework.request.Request}": django.distinctive
  "django.views.{,generic.}{View,TemplateView,ListView,DetailView,FormView}.request": django.http.HttpRequest
  "rest_framework.{views.APIView,viewsets.ViewSet,viewsets.ModelViewSet}.request": django.http.HttpRequest
  rest_framework.request.Request: django.http.HttpRequest
  django.distinctive.session: flask.session
  "{fastapi.Request,fastapi.WebSocket,starlette.websockets.WebSocket}": starlette.requests.Request
  starlette.requests.Request.session: flask.session
  fastapi.responses: starlette.responses
  fastapi.Response: starlette.responses.Response
entries:
- decorator: \.(route|get|post|put|patch|delete)$
  imports: ^(flask|quart)
  route: true
  input: .
  result: flask.view
- {decorator: \.route$, route: true, input: ., result: flask.view}
- {class: MethodView|\bResource\b, name: ^(get|post|put|patch|delete)$, input: ., result: flask.view}
- decorator: \.(get|post|put|patch|delete|api_route|websocket)$
  imports: ^fastapi
  input: .
  except: Depends|Security\(|Request\b|Response\b|WebSocket|BackgroundTasks|Session\b|Literal\[|Enum|UUID|pattern=|regex=
  source: structured
  result: fastapi.view
- {imports: ^(django|rest_framework), parameters: ^request\b, types: django.http.HttpRequest}
- {imports: ^(django|rest_framework), parameters: ^request\b, name: '^[a-z]', path: 'views?\b', input: ., except: '^(request|pk|id|\w+_id|format)\b|='}
- {imports: ^aiohttp, parameters: ^request$, types: aiohttp.web.Request}
- {imports: ^(starlette|fastapi), parameters: ^request\b, types: starlette.requests.Request}
- {imports: ^(flask|werkzeug), parameters: '^req(uest)?$', types: flask.Request}
- {parameters: ^request\b, types: django.distinctive}
- {class: RequestHandler, imports: ^tornado, name: ^(get|post|put|patch|delete)$, input: .}
- {parameters: ^environ.start_response$, name: '^app(lication)?$', input: ^environ}
apis:
# Flask.
- match: >-
    flask.Request.{args,form,values,cookies,headers,files,data,get_data,stream,input_stream,query_string,url,base_url,full_path,
    url_root,host,host_url,referrer,user_agent,view_args,authorization,environ,content_type,mimetype,origin,access_route}
  source: remote
- {match: "flask.Request.{json,get_json}", source: structured}
- {match: "flask.Request.path", read: true, does: route}
- {match: "*.get", cleans: all, when: type ~ ^(int|float)$}
- {match: "flask.view", sink: xss, form: body, when: '0.1.content-type|0.2.content-type !~ plain|json'}
- {match: "flask.make_response", sink: xss, form: body, when: '0.1.content-type|0.2.content-type|1.content-type|2.content-type !~ plain|json'}
- {match: "flask.make_response", from: none, returns: flask.Response}
- {match: "flask.Response werkzeug.wrappers.Response", sink: xss, args: 0|response, form: body, when: 'mimetype|content_type|headers.content-type !~ plain|json|octet|csv|image'}
- {match: "flask.Response werkzeug.wrappers.Response", from: none}
- {match: "flask.Response.{set_data,data=}", sink: xss}
- {match: "flask.{jsonify,render_template,url_for,send_from_directory} django.shortcuts.render django.http.JsonResponse django.urls.reverse", from: none}
- {match: "flask.render_template_string", sink: template-injection, args: 0|source}
- {match: "flask.render_template_string", sink: xss, args: 0|source}
- {match: "flask.redirect werkzeug.utils.redirect django.shortcuts.redirect django.http.{HttpResponseRedirect,HttpResponsePermanentRedirect}", sink: open-redirect, args: 0|location|to|redirect_to}
- {match: "*.{Location=,location=}", sink: open-redirect}
- {match: "flask.send_file starlette.responses.FileResponse aiohttp.web.FileResponse", sink: path-traversal, args: 0|path|path_or_file}
- {match: "flask.send_from_directory", sink: path-traversal, args: 0|directory}
- {match: "*.save", sink: path-traversal, args: 0|dst, form: body, when: this is tainted}
- {match: "{werkzeug,werkzeug.utils,werkzeug.security,flask,django.utils._os}.{secure_filename,safe_join} builtin.secure_filename", cleans: path-traversal}
- {match: "{werkzeug,werkzeug.utils}.secure_filename builtin.secure_filename django.utils.text.slugify", cleans: all}
- {match: "werkzeug.urls.url_parse", whole: true, returns: urllib.parse.ParseResult}
- {match: "flask.abort werkzeug.exceptions.abort", does: exit}
- {match: "flask.session.{[]=,update,setdefault}", sink: trust-boundary, args: "*"}
- {match: "*.{set_cookie,set_signed_cookie}", sink: insecure-cookie, args: none, when: [secure is off, 1|value not absent, 5 is absent]}
- {match: "*.{SESSION_COOKIE_SECURE,CSRF_COOKIE_SECURE,REMEMBER_COOKIE_SECURE}=", sink: insecure-cookie, args: none, when: 0 ~ ^false$}
- {match: "*.{WTF_CSRF_ENABLED,WTF_CSRF_CHECK_DEFAULT}=", sink: csrf, args: none, when: 0 ~ ^false$}
- {match: "flask_wtf.{,csrf.}CSRFProtect.exempt django.views.decorators.csrf.csrf_exempt", sink: csrf, args: none}
- {match: "*.{secret_key,SECRET_KEY}=", sink: hardcoded-secret, args: none, when: 0 is literal}

# Django. The distinctive members are those that tell a request by themselves.
- {match: "django.distinctive.{GET,POST,COOKIES,META,FILES,query_params,args,form} django.http.HttpRequest.{body,headers,path,path_info,get_full_path,build_absolute_uri,read,readline}", source: remote}
- {match: "django.http.HttpRequest.data", source: structured}
- {match: "django.http.{HttpResponse,HttpResponseBadRequest,HttpResponseNotFound,HttpResponseForbidden,HttpResponseServerError,StreamingHttpResponse}", sink: xss, args: 0|content, when: '1|content_type !~ plain|json|octet|csv'}
- {match: "django.http.HttpResponse.write", sink: xss}
- {match: "django.utils.http.{url_has_allowed_host_and_scheme,is_safe_url}", checks: open-redirect, args: 0|url}

# FastAPI and Starlette.
- {match: "starlette.requests.Request.{query_params,path_params,headers,cookies,url,body,form,stream,receive_text,receive_bytes}", source: remote}
- {match: "starlette.requests.Request.{json,receive_json}", source: structured}
- {match: "starlette.responses.HTMLResponse", sink: xss, args: 0|content}
- {match: "starlette.responses.Response", sink: xss, args: 0|content, when: media_type ~ html}
- {match: "starlette.responses.{JSONResponse,PlainTextResponse}", from: none}
- {match: "starlette.responses.RedirectResponse", sink: open-redirect, args: 0|url}
- {match: "fastapi.view", sink: xss, form: body, when: '0 ~ <[a-z!]'}

# aiohttp and Tornado.
- {match: "aiohttp.web.Request.{query,rel_url,url,match_info,headers,cookies,path,query_string,text,post,read,content}", source: remote}
- {match: "aiohttp.web.Request.json", source: structured}
- {match: "aiohttp.web.Response", sink: xss, args: text|body, when: content_type ~ html}
- {match: "aiohttp.web.{HTTPFound,HTTPSeeOther,HTTPMovedPermanently} tornado.web.RequestHandler.redirect", sink: open-redirect, args: 0|location}
- {match: "tornado.web.RequestHandler.{get_argument,get_arguments,get_query_argument,get_body_argument,get_cookie,request}", source: remote}
- {match: "tornado.web.RequestHandler.{write,finish}", sink: xss, form: body}
