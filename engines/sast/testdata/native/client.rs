const DB_PASSWORD: &str = "imitation-4-tests"; // want 798

fn client(line: &str) {
    Client::builder().danger_accept_invalid_certs(true); // want 295
    Client::builder().danger_accept_invalid_certs(false);
    md5::compute(line); // want 328
    Command::new("sh").arg("-c").arg(line); // want 78
    Command::new("ls").arg(line);
}
