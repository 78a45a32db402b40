// Sums the 4 scores of each of 16 players.
kernel void totals(global int *out, global const int *scores) {
    int player = get_global_id(0), total = 0;
    for (int game = 0; game < 4; game++)
        total += scores[player * 16 + game * 4];
    out[player] = total;
}
