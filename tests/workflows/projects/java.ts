import { directoryOf, waitFor } from "../parts.js";

export default {
  path: [directoryOf("javac")],
  files: {
    ".gitignore": "out\n*.jar\n*.log\n*.pid\n",
    "src/App.java": `import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

public class App {
  public static void main(String[] args) throws Exception {
    if (args.length == 0) { System.out.println("usage: App PORT"); return; }
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
    server.createContext("/", call -> { call.sendResponseHeaders(200, 2); call.getResponseBody().write("ok".getBytes()); call.close(); });
    server.start();
  }
}
`,
    "Check.java": `public class Check {
  public static void main(String[] args) throws Exception {
    java.nio.file.Files.delete(java.nio.file.Files.createTempFile("check", ".txt"));
    System.out.println(new String(java.net.URI.create(args[0]).toURL().openStream().readAllBytes()));
  }
}
`,
  },
  steps: [
    "java -version",
    "javac -d out src/App.java",
    "java -cp out App",
    "jar --create --file app.jar --main-class App -C out . && jar --list --file app.jar",
    "java -jar app.jar {port1} > app.log 2>&1 & echo $! > app.pid",
    `${waitFor("127.0.0.1:{port1}")}; java Check.java http://127.0.0.1:{port1}/`,
    "kill $(cat app.pid); cat app.log",
  ],
};
