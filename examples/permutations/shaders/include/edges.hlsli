#pragma once

uint neighbour(int index, int count)
{
    return WRAP ? (index + count) % count : clamp(index, 0, count - 1);
}
