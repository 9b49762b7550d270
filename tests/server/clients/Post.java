import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;

/** Posts a body with its length, chunked, and with its length again, from one default client. */
public class Post {
    public static void main(String[] arguments) throws Exception {
        var client = HttpClient.newHttpClient();
        var whole = BodyPublishers.ofString(arguments[1]);
        var chunked = BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(arguments[1].getBytes()));
        for (var body : List.of(whole, chunked, whole)) {
            var request = HttpRequest.newBuilder(URI.create(arguments[0])).POST(body).build();
            System.out.println(client.send(request, BodyHandlers.ofString()).body());
        }
    }
}
