# JavaScript and TypeScript: databases, directories, XML, templates and HTTP clients.
language: javascript
types:
  "{axios,got,superagent,needle,request,request-promise,ky}": axios.client
  libxmljs2: libxmljs
apis:
# SQL. The receiver's type is seldom known, and these names mean little else.
- {match: "*.{query,execute,raw,whereRaw,orderByRaw,havingRaw,joinRaw,prepare,literal,unsafe,$queryRawUnsafe,$executeRawUnsafe}", sink: sql-injection, form: query}
- {match: "*.{all,get,run,each,exec,any,one,many,none,oneOrNone,manyOrNone}", sink: sql-injection, form: query, when: '0 ~ ^\s*(select|insert|update|delete|drop|create|alter|replace|with)\s'}
- {match: "*.{where,andWhere,orWhere,having}", sink: sql-injection, form: body, when: '0 ~ [=<>]| like '}
- {match: "{sqlite3.Database,better-sqlite3}.{all,get,run,each,exec}", sink: sql-injection, form: query}
- {match: "sqlite3.verbose", returns: sqlite3}
- {match: "{mysql,mysql2,sqlstring}.{escape,escapeId} *.{escape,escapeId,escapeLiteral,escapeIdentifier}", cleans: sql-injection}
- {match: "{mysql,mysql2,sqlstring}.format pg-format", from: "0"}

# MongoDB.
- match: "*.{find,findOne,findOneAndUpdate,findOneAndDelete,findOneAndReplace,updateOne,updateMany,replaceOne,deleteOne,deleteMany,countDocuments,aggregate}"
  sink: nosql-injection
  when: [0 not function, 0.where is absent]
- {match: "*.{find,findOne}", sink: nosql-injection, form: body, when: 0 not function}
- {match: "*.$where", sink: nosql-query-injection}
- {match: "mongo-sanitize express-mongo-sanitize.sanitize mongoose.sanitizeFilter", cleans: nosql-injection}
- {match: "mongodb.ObjectId mongoose.Types.ObjectId builtin.ObjectId", cleans: all}

# LDAP and XML.
- {match: "*.search", sink: ldap-injection, args: 1.filter, when: 1 is map}
- {match: "ldapjs.parseFilter", sink: ldap-injection}
- {match: "ldapjs.{,filters.}{EqualityFilter,SubstringFilter} ldap-escape.{filter,dn}", cleans: ldap-injection}
- {match: "xpath.{select,select1,evaluate,parse}", sink: xpath-injection}
- {match: "xpath.useNamespaces", returns: xpath.select}
- {match: "libxmljs.{parseXml,parseXmlString,parseXmlAsync}", sink: xxe, when: 1.noent|1.replaceEntities is on}

# Templates.
- {match: "{ejs,pug,jade,handlebars,mustache,dot,lodash.all,builtin.Handlebars}.{render,compile,template} nunjucks.{renderString,compile}", sink: template-injection, returns: ejs.template}
- {match: "ejs.template", cleans: xss}
- {match: "handlebars.SafeString", sink: xss}

# HTTP clients.
- {match: "axios axios.client.{get,post,put,patch,delete,head,request} got request request-promise ky", sink: ssrf, form: body}
- {match: "axios axios.client.{request,get,post} got request request-promise", sink: ssrf, args: 0.url 0.uri 0.baseURL, when: 0 is map}
- {match: "axios.create got.extend", returns: axios.client}
- {match: "axios.create", sink: ssrf, args: 0.baseURL}
