# Java: databases, directories, XML and templates.
language: java
types:
  "{PreparedStatement,CallableStatement}": Statement
  "{NamedParameterJdbcTemplate,JdbcOperations}": JdbcTemplate
  "{InitialDirContext,LdapContext,InitialLdapContext}": DirContext
  "{DocumentBuilderFactory,SAXParserFactory,XMLInputFactory,TransformerFactory,SchemaFactory,XMLReader,SAXReader,SAXBuilder,SAXParser}": XMLSettings
apis:
# SQL.
- {match: "Statement.{execute,executeQuery,executeUpdate,executeLargeUpdate,addBatch}", sink: sql-injection}
- {match: "*.{executeQuery,executeUpdate,executeLargeUpdate,addBatch,prepareStatement,prepareCall,nativeSQL,createQuery,createNativeQuery,createSQLQuery}", sink: sql-injection, form: query}
- {match: "*.{queryForObject,queryForList,queryForMap,queryForRowSet,queryForLong,queryForInt,queryForStream,batchUpdate} JdbcTemplate.{query,update,execute}", sink: sql-injection, form: query}
- {match: "*.{execute,query,update,sql}", sink: sql-injection, form: query, when: '0 ~ ^\s*(select|insert|update|delete|drop|create|alter|with|merge|\{call)\s'}
- {match: "*.createStatement", returns: Statement}

# MongoDB.
- {match: "{Document,BasicDBObject,BsonDocument,JSON}.parse BasicQuery Filters.where", sink: nosql-query-injection}
- {match: "{Document,BasicDBObject} {Document,BasicDBObject}.{append,put}", sink: nosql-query-injection, args: "1", when: 0 ~ ^\$where$}

# LDAP.
- {match: "DirContext.search LdapTemplate.{search,authenticate}", sink: ldap-injection, args: 0 1}
- {match: "*.search", sink: ldap-injection, args: "1", when: '1 ~ ^\(.*='}
- {match: "LDAPConnection.search", sink: ldap-injection, args: 0 2}

# XPath.
- {match: "XPathFactory.newInstance", returns: XPathFactory}
- {match: "XPathFactory.newXPath", returns: XPath}
- {match: "XPath.{evaluate,evaluateExpression,compile} *.{selectNodes,selectSingleNode} DocumentHelper.createXPath", sink: xpath-injection}

# XML parsers read external entities until they are told not to.
- {match: "DocumentBuilderFactory.{newInstance,newDefaultInstance}", returns: DocumentBuilderFactory, has: {safe: "false"}}
- {match: "SAXParserFactory.{newInstance,newDefaultInstance}", returns: SAXParserFactory, has: {safe: "false"}}
- {match: "XMLInputFactory.{newInstance,newFactory}", returns: XMLInputFactory, has: {safe: "false"}}
- {match: "TransformerFactory.newInstance", returns: TransformerFactory, has: {safe: "false"}}
- {match: "SchemaFactory.newInstance", returns: SchemaFactory, has: {safe: "false"}}
- {match: "XMLReaderFactory.createXMLReader", returns: XMLReader, has: {safe: "false"}}
- {match: "XMLSettings.setFeature", when: [0 ~ disallow-doctype-decl|secure.processing, 1 is on], sets: {safe: "true"}}
- {match: "XMLSettings.{setFeature,setProperty,setAttribute}", when: ['0 ~ external.general.entities|access_?external_?dtd|support_?dtd|supporting_?external', '1 ~ ^(false|)$'], sets: {safe: "true"}}
- {match: "DocumentBuilderFactory.newDocumentBuilder", does: derive, returns: DocumentBuilder}
- {match: "SAXParserFactory.newSAXParser", does: derive, returns: SAXParser}
- {match: "SAXParser.getXMLReader", does: derive, returns: XMLReader}
- {match: "TransformerFactory.newTransformer", does: derive, returns: Transformer}
- {match: "{DocumentBuilder,XMLSettings}.setEntityResolver", sets: {safe: "true"}}
- match: >-
    {DocumentBuilder,SAXParser,XMLReader}.parse SAXReader.read SAXBuilder.build Transformer.transform SchemaFactory.newSchema
    XMLInputFactory.{createXMLStreamReader,createXMLEventReader}
  sink: xxe
  when: this.safe is off

# Templates.
- {match: "{Velocity,VelocityEngine}.evaluate", sink: template-injection, args: "3"}
- {match: "Template", sink: template-injection, args: "1"}
- {match: "{TemplateEngine,SpringTemplateEngine}.process Jinjava.render Handlebars.compileInline PebbleEngine.getLiteralTemplate", sink: template-injection}
- {match: "StringTemplateLoader.putTemplate", sink: template-injection, args: "1"}
