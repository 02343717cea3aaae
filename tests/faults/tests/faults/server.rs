//! A loopback HTTP server that plays a list of responses.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

pub struct Server {
    pub url: String,
    requests: Receiver<String>,
}

pub fn response(status: u16, length: usize, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.0 {status} Status\r\nContent-Length: {length}\r\n\r\n").as_bytes(), body]
        .concat()
}

impl Server {
    /// Answers one request with each response, and then stops listening.
    pub fn start(responses: Vec<Vec<u8>>) -> Self {
        Self::start_with(|_| responses)
    }

    /// As [`Self::start`], for responses that name the server's own URL.
    pub fn start_with(responses: impl FnOnce(&str) -> Vec<Vec<u8>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let responses = responses(&url);
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for response in responses {
                let mut stream = listener.accept().unwrap().0;
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                _ = sender.send(head);
                _ = stream.write_all(&response);
            }
        });
        Self { url, requests }
    }

    /// The heads of the requests so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}
