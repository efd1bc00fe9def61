package dev.millrace.outside;

import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rows of a database table that no longer changes. Each row's offset is its key, so a reader can start anywhere. */
public record EventTable(String url) implements SplitSource<EventTable.Event> {
    public record Event(long id, double amount) {}

    private record Stored(long id, String amount) {}

    @Override
    public List<SplitInfo> splits() {
        return Stream.of("0", "1", "2", "3")
                .map(remainder -> SplitInfo.named(remainder).withPlace("table events, id "))
                .toList();
    }

    @Override
    public SplitReader<Event> open(SplitInfo split, long from, long to) {
        long[] next = {from};
        return () -> {
            List<Stored> page = fetch(Integer.parseInt(split.name()), next[0], to);
            if (page.isEmpty()) {
                return null;
            }
            next[0] = page.get(page.size() - 1).id() + 1;
            return Block.of(page, Stored::id, row -> new Event(row.id(), Double.parseDouble(row.amount())));
        };
    }

    private List<Stored> fetch(int remainder, long from, long to) throws SQLException {
        try (Connection database = DriverManager.getConnection(url);
                PreparedStatement query = database.prepareStatement(
                        "SELECT id, amount FROM events WHERE id >= ? AND id < ? AND MOD(id, 4) = ? ORDER BY id LIMIT 1000")) {
            query.setLong(1, from);
            query.setLong(2, to);
            query.setInt(3, remainder);
            List<Stored> page = new ArrayList<>();
            for (ResultSet rows = query.executeQuery(); rows.next(); ) {
                page.add(new Stored(rows.getLong(1), rows.getString(2)));
            }
            return page;
        }
    }
}
