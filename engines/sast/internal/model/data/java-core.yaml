# Java: the platform. A class is named without its package.
language: java
types:
  StringBuffer: StringBuilder
  StringWriter: StringBuilder
  "{Paths.get,Path.of}": Path.made
apis:
# Containers.
- {match: "{ArrayList,LinkedList,Vector,Stack,HashSet,LinkedHashSet,TreeSet,ArrayDeque,CopyOnWriteArrayList,ConcurrentLinkedQueue,LinkedBlockingQueue} {List,Set}.copyOf", does: copy}
- {match: "{HashMap,LinkedHashMap,TreeMap,Hashtable,ConcurrentHashMap,WeakHashMap,Properties} Map.{of,copyOf}", does: map}
- {match: "{List,Set,Stream}.of Arrays.asList Collections.{singletonList,singleton}", does: list}
- {match: "Arrays.asList List.of", does: same, args: "0", when: [0 is list, 1 is absent]}
- {match: "Collections.unmodifiable{List,Set,Map} Objects.requireNonNull Optional.{of,ofNullable} Arrays.stream", does: same, args: "0"}
- {match: "Collections.{sort,reverse,shuffle,swap,rotate} Arrays.sort", does: shuffle, args: "0"}
- {match: "Collections.addAll", does: append, args: 0 1+}
- {match: "System.arraycopy", from: "0", into: "2"}
- {match: "*.{add,addLast,addElement,offer,push}", does: append}
- {match: "*.add", does: insert, when: [1 not absent, this is list]}
- {match: "*.addFirst", does: prepend}
- {match: "*.{addAll,putAll}", does: extend}
- {match: "*.{put,set,setProperty}", does: put, when: 1 not absent}
- {match: "*.set", does: append, when: 1 is absent}
- {match: "*.putIfAbsent", does: put-new}
- {match: "Stack.pop", does: pop}
- {match: "Stack.peek", does: last}
- {match: "*.entrySet", does: entries}
- {match: "*.getKey", does: first, when: this is list}
- {match: "*.getValue", does: last, when: this is list}
- {match: "*.getChars", from: this, into: "2"}
- {match: "*.{get,getOrDefault,elementAt,charAt}", does: get}
- {match: "*.{getFirst,firstElement}", does: first, when: 0 is absent}
- {match: "*.{getLast,lastElement}", does: last}
- {match: "*.{next,nextElement,peek,pop}", does: element, when: 0 is absent}
- {match: "*.remove", does: remove, when: 0 not absent}
- {match: "*.{poll,removeFirst}", does: shift}
- {match: "*.removeLast", does: pop}
- {match: "*.clear", does: clear}
- {match: "*.{sort,removeIf,removeAll}", does: shuffle}
- {match: "*.{keySet,keys}", does: keys}
- {match: "*.values", does: values}
- {match: "*.{iterator,stream,toArray,toList,clone,elements,intern,getBytes,toCharArray}", does: same}
- {match: "*.{size,length}", does: length}
- {match: "*.length", read: true, does: length}
- {match: "*.{map,flatMap}", does: transform}
- {match: "*.{thenApply,thenAccept}", does: then}
- {match: "System.exit", does: exit}
- {match: "Properties.load", sets: {file: 0.file}}
- {match: "*.getResourceAsStream {FileInputStream,FileReader}", returns: InputStream, has: {file: "0"}, when: 0 is literal}
- {match: "{Properties,Environment}.getProperty ResourceBundle.getString", does: property}
- {match: "ResourceBundle.getBundle", returns: ResourceBundle, has: {file: "0"}}
- {match: "Value", does: property, args: 0 0}

# Text.
- {match: "StringBuilder", does: builder}
- {match: "StringBuilder.{append,write}", does: append}
- {match: "StringBuilder.{insert,replace,reverse,delete,deleteCharAt,setCharAt}", does: shuffle}
- {match: "StringBuilder.setLength", does: clear, when: 0 ~ ^0$}
- {match: "*.toString", does: text, when: 0 is absent}
- {match: "String.valueOf Objects.toString", does: text, args: "0"}
- {match: "String", does: text, args: "0", when: 0 not absent}
- {match: "*.concat", does: concat}
- {match: "String.format MessageFormat.format", does: format}
- {match: "*.formatted", does: format, args: this *}
- {match: "String.join", does: join, args: 1 0, when: 2 is absent}
- {match: "*.substring", does: slice}
- {match: "*.toUpperCase", does: upper}
- {match: "*.toLowerCase", does: lower}
- {match: "*.{trim,strip}", does: trim}
- {match: "*.split", does: split, when: '0 ~ ^[^.|$^*+?]$'}
- {match: "*.replace", does: replace}
- {match: "*.replaceAll", does: substitute}
- {match: "*.{equals,equalsIgnoreCase,contentEquals}", does: equals}
- {match: "{Objects,StringUtils}.equals", does: equals, args: 0 1}
- {match: "*.{contains,containsKey}", does: contains}
- {match: "{StringUtils,ArrayUtils}.contains", does: contains, args: 0 1}
- {match: "*.allMatch", does: all}
- {match: "*.anyMatch", does: any}
- {match: "*.indexOf", does: index}
- {match: "*.startsWith", does: starts}
- {match: "*.endsWith", does: ends}
- {match: "*.{isEmpty,isBlank}", checks: all, args: this, when: [0 is absent, this !~ .]}
- {match: "StringUtils.{isAlphanumeric,isNumeric,isAlpha} Character.{isLetterOrDigit,isLetter,isDigit} NumberUtils.isDigits", checks: all}
- {match: "{int,long,short,double,float,boolean,Integer,Long,Short,Double,Float,Boolean,BigDecimal,BigInteger,UUID,LocalDate}", cleans: all}
- {match: "{Integer,Long,Short,Double,Float}.{parseInt,parseLong,parseShort,parseDouble,parseFloat,valueOf} UUID.fromString LocalDate.parse", does: number, cleans: all, ensures: all}
- {match: "Boolean.{parseBoolean,valueOf} Enum.valueOf *.{hashCode,compareTo,getClass,digest} Hex.encodeHexString", cleans: all}
- {match: "*.read", from: this, into: "0"}
- match: >-
    {StringEscapeUtils,Encode,HtmlUtils}.{escapeXml,escapeXml10,escapeXml11,escapeEcmaScript,escapeJavaScript,forJavaScript,forXml,
    forUriComponent,htmlEscapeDecimal,htmlEscapeHex} Jsoup.clean PolicyFactory.sanitize *.{encodeForJavaScript,encodeForURL,encodeForCSS,encodeForXML}
  cleans: xss
- {match: "URLEncoder.encode", cleans: xss open-redirect path-traversal}
- {match: "URLDecoder.decode StringEscapeUtils.{unescapeHtml,unescapeHtml4} HtmlUtils.htmlUnescape *.{decodeForHTML,decodeFromURL}", restores: all}
- {match: "*.encodeForSQL StringEscapeUtils.escapeSql", cleans: sql-injection}
- {match: "*.encodeForOS", cleans: command-injection}
- {match: "*.{encodeForLDAP,encodeForDN} LdapEncoder.{filterEncode,nameEncode} Rdn.escapeValue Filter.encodeValue", cleans: ldap-injection}
- {match: "*.encodeForXPath", cleans: xpath-injection}
- {match: "*.getValidInput", cleans: all}

# Regular expressions.
- {match: "Pattern.{compile,matches} *.{matches,replaceAll,replaceFirst}", sink: regex-injection, from: this 1+, when: 0 is tainted}
- {match: "Pattern.{compile,matches} *.{matches,replaceAll,replaceFirst}", sink: redos, args: none, when: 0 is backtracking}
- {match: "Pattern.compile", does: compile, returns: Pattern}
- {match: "Pattern.matches", does: fullmatch}
- {match: "*.matches", does: fullmatch, args: 0 this}
- {match: "Pattern.matcher", returns: Matcher, has: {pattern: this, text: "0"}}
- {match: "Matcher.matches", does: fullmatch, args: this.pattern this.text}
- {match: "Matcher.find", does: search, args: this.pattern this.text}
- {match: "Matcher.replaceAll", does: substitute, args: this.text this.pattern 0}
- {match: "Pattern.quote", cleans: regex-injection}

# Input from the program's own user, and from sockets.
- {match: "System.in Console.readLine", source: user}
- {match: "System.console", returns: Console}
- {match: "System.getenv", source: environment}
- {match: "Socket.getInputStream HttpExchange.{getRequestURI,getRequestHeaders,getRequestBody}", source: remote}

# Commands and code. Runtime.exec splits one text into words, and an environment can load code.
- {match: "Runtime.getRuntime", returns: Runtime}
- {match: "Runtime.exec ProcessBuilder ProcessBuilder.command", sink: command-injection, args: "0", form: argv}
- {match: "ProcessBuilder ProcessBuilder.command", sink: command-injection, args: "*", form: argv}
- {match: "Runtime.exec", sink: command-injection, args: "1"}
- {match: "ProcessBuilder.{command,directory,redirectErrorStream,inheritIO}", returns: ProcessBuilder}
- {match: "CommandLine.parse", sink: command-injection}
- {match: "ScriptEngineManager.{getEngineByName,getEngineByExtension}", returns: ScriptEngine}
- match: >-
    ScriptEngine.eval GroovyShell.{evaluate,parse} Eval.me MVEL.eval Ognl.{getValue,parseExpression} *.parseExpression
    {JexlEngine,ExpressionFactory}.{createExpression,createScript} ELProcessor.eval InitialContext.lookup
  sink: code-injection
- {match: "ObjectInputStream", whole: true}
- {match: "ObjectInputStream.setObjectInputFilter", sets: {safe: "true"}}
- {match: "ObjectInputStream.{readObject,readUnshared} XMLDecoder.readObject", sink: unsafe-deserialization, args: this, when: this.safe not on}
- {match: "SerializationUtils.deserialize Kryo.readClassAndObject", sink: unsafe-deserialization}
- {match: "XStream.{allowTypes,allowTypesByWildcard}", sets: {safe: "true"}}
- {match: "Yaml", has: {safe: "false"}}
- {match: "Yaml", has: {safe: "true"}, when: "0 : SafeConstructor"}
- {match: "SafeConstructor.getData", from: none}
- {match: "Yaml.{load,loadAll,loadAs} XStream.fromXML", sink: unsafe-deserialization, when: this.safe is off}

# Files. To name one does no harm; to use it does.
- {match: "File Path.made", whole: true, restores: normalised}
- {match: "Path.made Path.{resolve,resolveSibling} File.toPath FileSystem.getPath", whole: true, restores: normalised, returns: Path}
- {match: "Path.{toAbsolutePath,getParent}", whole: true, returns: Path}
- {match: "Path.toFile File.{getAbsoluteFile,getParentFile}", whole: true, returns: File}
- {match: "File.toPath", does: same}
- {match: "File.{getPath,getAbsolutePath,toURI}", whole: true}
- {match: "Path.{normalize,toRealPath}", whole: true, cleans: normalised, returns: Path}
- {match: "File.getCanonicalFile", whole: true, cleans: normalised, returns: File}
- {match: "File.getCanonicalPath FilenameUtils.normalize", whole: true, cleans: normalised}
- {match: "File.getName Path.getFileName FilenameUtils.{getName,getBaseName,getExtension}", cleans: path-traversal}
- {match: "File.{exists,isFile,isDirectory,canRead,length,delete,createNewFile,mkdir,mkdirs,list,listFiles,renameTo,setExecutable,setWritable}", sink: path-traversal, args: this}
- match: >-
    {FileInputStream,FileOutputStream,FileReader,FileWriter,RandomAccessFile,ZipFile,FileSystemResource} FileChannel.open
    Files.{readAllBytes,readAllLines,readString,lines,write,writeString,newInputStream,newOutputStream,newBufferedReader,newBufferedWriter,
    newByteChannel,delete,deleteIfExists,createFile,createDirectory,createDirectories,list,walk,exists,size}
    FileUtils.{readFileToString,readFileToByteArray,readLines,write,writeStringToFile,writeByteArrayToFile,forceDelete,deleteDirectory,openInputStream}
    MultipartFile.transferTo
  sink: path-traversal
- {match: "{Scanner,PrintWriter,PrintStream}", sink: path-traversal, when: "0 : File"}
- {match: "Files.{copy,move} FileUtils.{copyFile,moveFile} File.renameTo", sink: path-traversal, args: "1"}
- {match: "Files.{copy,move} FileUtils.{copyFile,moveFile}", sink: path-traversal, when: "0 : Path"}
- {match: "File.createTempFile", sink: insecure-temp-file, args: none, when: 2 is absent, returns: File}
- {match: "{FileOutputStream,FileWriter}", sink: insecure-temp-file, args: none, when: '0 ~ ^/(var/)?tmp/[^\x00]+$'}

# Requests that go out.
- {match: "URL URI", whole: true}
- {match: "URL", from: "1", when: 2 not absent}
- {match: "URI.create URL.toURI URI.normalize", whole: true, returns: URI}
- {match: "URI.toURL", whole: true, returns: URL}
- {match: "{URL,URI}.{getHost,getAuthority}", does: host}
- {match: "URL.{openConnection,openStream,getContent}", sink: ssrf, args: this}
- {match: "HttpRequest.newBuilder", returns: HttpRequest.Builder}
- {match: "Request.Builder.url HttpRequest.newBuilder HttpRequest.Builder.uri {HttpGet,HttpPost,HttpPut,HttpDelete,HttpHead,HttpPatch} Jsoup.connect Socket WebClient.create", sink: ssrf}
- {match: "RestTemplate.{getForObject,getForEntity,postForObject,postForEntity,exchange,execute,put,delete}", sink: ssrf}

# Cryptography.
- {match: "MessageDigest.getInstance DigestUtils.getDigest", sink: weak-hash, args: none, when: '0 ~ ^(md[245]|sha[-_]?1?)$'}
- {match: "DigestUtils.{md2,md5,sha,sha1}{,Hex,DigestAsHex} Hashing.{md5,sha1}", sink: weak-hash, args: none}
- {match: "Cipher.getInstance", sink: weak-cipher, args: none, when: '0 ~ ^((des|desede|tripledes|rc[245]|arcfour|blowfish)\b|aes(_\d+)?($|/ecb)|pbewithmd5|rsa/\w+/nopadding)'}
- {match: "{KeyGenerator,SecretKeyFactory}.getInstance", sink: weak-cipher, args: none, when: '0 ~ ^(des|desede|rc[24]|arcfour|blowfish)$'}
- {match: "NullCipher", sink: weak-cipher, args: none}
- {match: "KeyPairGenerator.getInstance", returns: KeyPairGenerator, when: 0 ~ ^(rsa|dsa)$}
- {match: "KeyPairGenerator.initialize", sink: weak-cipher, args: none, when: 0 ~ ^(512|768|1024)$}
- {match: "SSLContext.getInstance", sink: weak-cipher, args: none, when: '0 ~ ^(SSLv[23]|TLSv1(\.1)?)$'}
# What is only declared a Random may be a SecureRandom.
- {match: "Random SplittableRandom ThreadLocalRandom.current", returns: Random.plain}
- {match: "Random.plain.{nextInt,nextLong,nextDouble,nextFloat,nextBoolean,nextBytes,nextGaussian,ints,longs,doubles} {Math,StrictMath}.random RandomStringUtils.{random,randomAlphanumeric,randomAlphabetic,randomNumeric}", sink: weak-random, args: none}
- {match: "SecureRandom.{getInstance,getInstanceStrong}", returns: SecureRandom}
- {match: "*.{setHostnameVerifier,setDefaultHostnameVerifier,setSSLHostnameVerifier,hostnameVerifier}", sink: tls-verification, args: none, when: '0()|0 ~ ^(true|ALLOW_ALL.*)$'}
- {match: "NoopHostnameVerifier TrustAllStrategy AllowAllHostnameVerifier", sink: tls-verification, args: none}
- {match: "{NoopHostnameVerifier,TrustAllStrategy,InsecureTrustManagerFactory}.INSTANCE", read: true, sink: tls-verification, args: none}
- {match: "TrustManager.result", sink: tls-verification, args: none, when: 1 is on}
- {match: "HostnameVerifier.verdict", sink: tls-verification, args: none, when: [0 is on, 1 is on]}
- {match: "SecretKeySpec Algorithm.{HMAC256,HMAC384,HMAC512} Keys.hmacShaKeyFor PBEKeySpec", sink: hardcoded-secret, args: none, when: 0 is literal}
- {match: "DriverManager.getConnection", sink: hardcoded-secret, args: none, when: 2 is literal}
- {match: "PasswordAuthentication UsernamePasswordCredentials", sink: hardcoded-secret, args: none, when: 1 is literal}
entries:
- {name: ^checkServerTrusted$, result: TrustManager.result}
- {name: ^verify$, class: HostnameVerifier, result: HostnameVerifier.verdict}
- {name: ^main$, parameters: ^\w+$, input: "^(final )?String", source: user}
