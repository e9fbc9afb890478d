# Python: databases, directories, XML, templates and HTTP clients.
language: python
types:
  "{requests.Session,requests.session,requests.sessions.Session,httpx.Client,httpx.AsyncClient,aiohttp.ClientSession,requests,httpx}": requests.client
  "lxml.objectify": lxml.etree
  "jinja2.sandbox.SandboxedEnvironment": jinja2.sandbox.environment
apis:
# SQL. The receiver's type is seldom known, and these names mean little else.
- {match: "*.{execute,executemany,executescript,exec_driver_sql,execute_sql,mogrify,fetchrow,fetchval,fetch_all,fetch_one,raw}", sink: sql-injection, args: 0|sql|query|statement|operation|raw_query, form: query}
- {match: "*.{query,fetch}", sink: sql-injection, form: query, when: '0 ~ ^\s*(select|insert|update|delete|with)\s'}
- {match: "*.extra", sink: sql-injection, args: select where tables order_by}
- {match: "sqlalchemy.{,sql.,sql.expression.}{text,literal_column} django.db.models.expressions.RawSQL pandas.{read_sql,read_sql_query}", sink: sql-injection, args: 0|sql}
- {match: "sqlalchemy.{select,insert,update,delete,and_,or_,bindparam} *.{where,filter,filter_by,bindparams,params}", cleans: sql-injection}
- {match: "{psycopg,psycopg2}.sql.{Identifier,Literal} *.{escape_string,quote_ident,quote_name}", cleans: sql-injection}
- {match: "{psycopg,psycopg2,pymysql,MySQLdb,mysql.connector,asyncpg,pyodbc}.connect", sink: hardcoded-secret, args: none, when: password|passwd is literal}

# MongoDB.
- match: "*.{find_one,find_one_and_update,find_one_and_delete,find_one_and_replace,update_one,update_many,replace_one,delete_one,delete_many,count_documents,aggregate}"
  sink: nosql-injection
  args: 0|filter
- {match: "*.find", sink: nosql-injection, args: 0|filter, when: [this not tainted, this not literal]}
- {match: "*.map_reduce", sink: nosql-query-injection, args: 0 1}

# LDAP.
- {match: "ldap3.Connection.search", sink: ldap-injection, args: 0|search_base 1|search_filter}
- {match: "*.{search_s,search_st,search_ext,search_ext_s}", sink: ldap-injection, args: 0|base 2|filterstr}
- {match: "*.search", sink: ldap-injection, args: search_filter|1, when: 'search_filter|1 ~ ^\(.*='}
- {match: "*.search", sink: ldap-injection, args: search_filter, when: search_filter not absent}
- {match: "ldap.{filter.escape_filter_chars,filter.filter_format,dn.escape_dn_chars} ldap3.utils.{conv.escape_filter_chars,dn.escape_rdn}", cleans: ldap-injection}

# lxml resolved entities by default before version 5, so a parser must say that it does not.
- {match: "lxml.etree.{XMLParser,ETCompatXMLParser}", returns: lxml.etree.parser, has: {safe: "false"}}
- {match: "lxml.etree.{XMLParser,ETCompatXMLParser}", when: resolve_entities ~ ^(false|internal)$, has: {safe: "true"}}
- {match: "lxml.etree.{fromstring,fromstringlist,XML,parse}", sink: xxe, when: 1.safe|parser.safe is off}
- {match: "lxml.etree.parser.feed", sink: xxe, when: this.safe is off}
- {match: "lxml.etree.{fromstring,XML,parse}", returns: xml.etree.ElementTree.Element}
- {match: "*.xpath lxml.etree.{XPath,ETXPath} elementpath.Selector *.xpathEval", sink: xpath-injection}
- {match: "elementpath.{select,iter_select}", sink: xpath-injection, args: 1|path}

# Templates.
- {match: "{jinja2,django.template,mako.template,tornado.template}.Template *.from_string", sink: template-injection, returns: jinja2.template}
- {match: "jinja2.sandbox.environment.from_string", from: none}
- {match: "jinja2.template.render", cleans: xss}
- {match: "{markupsafe,flask,jinja2}.escape bleach.clean nh3.clean django.utils.html.{escape,conditional_escape,escapejs,strip_tags} tornado.escape.xhtml_escape builtin.escape", cleans: xss}
- {match: "{markupsafe,flask,jinja2}.Markup django.utils.{safestring,html}.{mark_safe,SafeString} django.utils.html.format_html builtin.{Markup,mark_safe}", sink: xss}
- {match: "{markupsafe,flask,jinja2}.Markup.{format,escape}", cleans: xss}

# HTTP clients.
- {match: "requests.client.{get,post,put,patch,delete,head,options}", sink: ssrf, args: 0|url}
- {match: "requests.client.{request,stream} urllib3.request urllib3.PoolManager.{request,urlopen} aiohttp.request", sink: ssrf, args: 1|url}
- {match: "requests.client.{get,post,put,patch,delete,head,options,request,stream} httpx.{Client,AsyncClient} aiohttp.TCPConnector", sink: tls-verification, args: none, when: verify|ssl|verify_ssl ~ ^false$}
- {match: "requests.client.verify=", sink: tls-verification, args: none, when: 0 ~ ^false$}
- {match: "*.set_missing_host_key_policy", sink: tls-verification, args: none, when: "0 : paramiko.AutoAddPolicy"}
- {match: "paramiko.AutoAddPolicy.missing_host_key", from: none}
