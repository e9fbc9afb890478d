# C, C++ and Rust have no data flow: these are calls that are weaknesses as they are written.
language: c
patterns:
- {rule: unbounded-copy, call: '^(std::)?gets$'}
- {rule: unbounded-copy, call: '^(std::)?(strcpy|strcat|wcscpy|wcscat|stpcpy)$', arguments: '[^"\s]\s*$'}
- {rule: unbounded-copy, call: '^(std::)?v?sprintf$', arguments: '%s'}
- {rule: unbounded-copy, call: '^(std::)?[fs]?scanf$', arguments: '%(s|\[)'}
- {rule: format-string, call: '^(std::)?printf$', arguments: '^\s*[a-z][\w.>\[\]-]*\s*$'}
- {rule: format-string, call: '^(std::)?(fprintf|sprintf|syslog)$', arguments: '^[^,"]+,\s*[a-z][\w.>\[\]-]*\s*$'}
- {rule: shell-command, call: '^(std::)?(system|popen)$', arguments: '^\s*[a-z_(]'}
- {rule: insecure-temp-file, call: '^(std::)?(mktemp|tmpnam|tempnam)$'}
- {rule: weak-hash, call: '^((MD[245]|SHA1)(_Init)?|EVP_(md[245]|sha1))$'}
- {rule: weak-cipher, call: '^(DES_(ecb|ncbc|cbc|ede3_cbc)_encrypt|RC[24]_set_key|EVP_(des|rc[24]|bf)\w*|EVP_aes_\d+_ecb|(SSLv[23]|TLSv1(_1)?)_(client_|server_)?method)$'}
- {rule: weak-random, call: '^(std::)?(rand|random|[dlm]rand48)$'}
- {rule: tls-verification, call: '^SSL(_CTX)?_set_verify$', arguments: SSL_VERIFY_NONE}
- {rule: tls-verification, call: '^curl_easy_setopt$', arguments: 'CURLOPT_SSL_VERIFY(PEER|HOST)\s*,\s*(0L?|false|FALSE)\s*$'}
---
language: rust
patterns:
- {rule: tls-verification, call: '\.danger_accept_invalid_(certs|hostnames)$', arguments: '^\s*true\s*$'}
- {rule: tls-verification, call: '\.set_verify$', arguments: 'SslVerifyMode::NONE'}
- {rule: weak-hash, call: '(^|::)((Md[245]|Sha1)::(new|digest)|md5::compute|MessageDigest::(md5|sha1))$'}
- {rule: weak-cipher, call: '(^|::)((Des|TdesEde[23]|Rc[24]|Blowfish)::new\w*|Cipher::(des\w*|rc4|aes_\d+_ecb))$'}
- {rule: shell-command, call: 'Command::new\("(/bin/)?(ba)?sh"\)\s*\.arg\("-c"\)\s*\.arg$', arguments: '^\s*[^"\s]'}
- {rule: insecure-cookie, call: '\.(set_)?secure$', arguments: '^\s*false\s*$'}
