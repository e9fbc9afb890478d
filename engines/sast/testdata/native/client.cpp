void configure(CURL *curl) {
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L); // want 295
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 1L);
  EVP_md5(); // want 328
  EVP_sha256();
  std::rand(); // want 330
}
