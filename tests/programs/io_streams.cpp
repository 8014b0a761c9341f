// Writes 600,000 bytes through a stream, and reads them back.
#include <fstream>
#include <string>

int main()
{
    {
        std::ofstream out("data");
        for (int i = 0; i < 100000; i++)
            out << 12345 << '\n';
    }
    std::ifstream in("data");
    int lines = 0;
    for (std::string line; std::getline(in, line);)
        lines++;
    return lines != 100000;
}
